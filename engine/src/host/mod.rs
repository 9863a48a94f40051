//! Find, verify and read a provider.
