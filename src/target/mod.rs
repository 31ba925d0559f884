//! The families of GPUs. All that sets one apart is in its row of [`FAMILIES`], and code elsewhere
//! asks for a property, never for a vendor.
//!
//! A family without [`Offload`] can have hand-written device modules finished, but OpenACC's kernels
//! are not generated for it. Giving it those takes that part of its row, with the support code that
//! the row names, and a driver in the runtime.

mod families;
mod row;

pub use families::{CODE_OBJECT_FLAG, FAMILIES, LIBDEVICE};
pub use row::*;

impl Family {
    /// The family that a module's `triple` names, if that is a GPU's.
    pub fn of_triple(triple: &str) -> Option<&'static Self> {
        FAMILIES
            .iter()
            .find(|family| triple.starts_with(family.triple_prefix))
    }

    /// The family that has an `architecture` of this form, and its number there.
    pub fn of_architecture(architecture: &str) -> Option<(&'static Self, u32)> {
        FAMILIES.iter().find_map(|family| {
            let number = match family.architectures {
                Architectures::Only(name) => (name == architecture).then_some(0),
                Architectures::Processors { number, .. } => number(architecture),
            };
            Some((family, number?))
        })
    }

    /// One of its architectures.
    pub fn example(&self) -> &'static str {
        match self.architectures {
            Architectures::Only(example) | Architectures::Processors { example, .. } => example,
        }
    }
}

/// An architecture of each family that is `wanted`, for a message.
pub fn examples(wanted: impl Fn(&Family) -> bool) -> String {
    let families = FAMILIES.iter().filter(|family| wanted(family));
    let names: Vec<_> = families.map(Family::example).collect();
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_found_by_its_own_names() {
        for family in &FAMILIES {
            let by_triple = Family::of_triple(family.triple).unwrap();
            let (by_name, _) = Family::of_architecture(family.example()).unwrap();
            assert_eq!([by_triple.name, by_name.name], [family.name; 2]);
        }
        assert!(Family::of_triple("x86_64-pc-linux-gnu").is_none());
    }

    #[test]
    fn architectures_have_their_vendors_numbers() {
        let number = |name| Family::of_architecture(name).map(|(_, number)| number);
        let names = ["sm_90a", "sm_120", "gfx90a", "gfx1100", "gfx9-generic", "x"];
        let expected = [Some(90), Some(120), Some(9010), Some(11000), None, None];
        assert_eq!(names.map(number), expected);
    }
}
