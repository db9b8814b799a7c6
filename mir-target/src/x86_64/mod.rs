//! The x86-64 target, for the System V ABI.

#![allow(dead_code)]

mod encode;
mod families;
mod fields;
mod fold;
mod print;
mod registers;
mod row;
mod table;
