//! acclower.
