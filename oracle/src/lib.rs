//! A naive model of the engine, and the checks that tests and fuzz targets share.
