//! Content-free size figures, and generated trees of known shapes.
