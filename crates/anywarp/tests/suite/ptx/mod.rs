//! The front end for PTX.

mod hardware;
mod programs;
mod reading;
