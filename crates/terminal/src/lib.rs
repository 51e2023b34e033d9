//! Turns terminal bytes into marks, clean text and screens.
