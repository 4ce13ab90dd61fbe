//! computer
