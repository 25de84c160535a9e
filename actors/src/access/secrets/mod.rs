//! The owner's secrets, and the mask that keeps their values out of all else.

mod mask;
mod store;

pub use mask::{Mask, MaskSource, MaskedStream};
pub(crate) use store::{Secrets, check_name, read_value};
