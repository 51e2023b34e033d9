//! Turns a command line into parts, effects and a verdict.
