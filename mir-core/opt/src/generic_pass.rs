//! What the optional passes on generic SSA declare alike.

/// Defines all methods of `Pass` but `run`, from the name of the pass and its transformations.
macro_rules! generic_pass {
    ($name:literal, $transforms:expr) => {
        fn name(&self) -> &'static str {
            $name
        }

        fn is_optional(&self) -> bool {
            true
        }

        fn requires(&self) -> mir_core::Properties {
            mir_core::Properties::SSA
        }

        fn precedes(&self) -> mir_core::Properties {
            mir_core::Properties::LEGAL
        }

        fn transforms(&self) -> &'static [mir_core::Transform] {
            &$transforms
        }
    };
}

pub(crate) use generic_pass;
