//! Whether a caller's processor has all the features that a callee's code may use.

use std::sync::Arc;

use mir_core::{Attributes, Function, Opcode, Param, Signature};
use rustc_hash::FxHashMap;

/// Wider vectors are passed in another way by a processor that has registers for them.
const MAX_STABLE_VECTOR_BITS: u32 = 128;

/// Gives all features of a processor after a list of switches, with those that they imply.
pub(super) type Resolver = Box<dyn Fn(&str, &str) -> Option<Vec<&'static str>> + Send>;

#[derive(Default)]
pub(super) struct Processors {
    /// Without it, only the features that a function names itself are known.
    pub(super) resolver: Option<Resolver>,
    features_for_names: FxHashMap<[Arc<str>; 2], Option<Arc<[&'static str]>>>,
}

impl Processors {
    pub(super) fn can_run(&mut self, caller: &Function, callee: &Function, is_forced: bool) -> bool {
        let (outer, inner) = (&caller.attributes, &callee.attributes);
        if outer.cpu == inner.cpu && outer.features == inner.features {
            return true;
        }
        (names_features_of(outer, inner, is_forced) || self.has_features_of(outer, inner))
            && !passes_wide_vectors(callee)
    }

    fn has_features_of(&mut self, outer: &Attributes, inner: &Attributes) -> bool {
        let Some((had, needed)) = self.features(outer).zip(self.features(inner)) else { return false };
        needed.iter().all(|feature| had.contains(feature))
    }

    fn features(&mut self, attributes: &Attributes) -> Option<Arc<[&'static str]>> {
        let resolver = self.resolver.as_ref()?;
        let known = self.features_for_names.entry([attributes.cpu.clone(), attributes.features.clone()]);
        known.or_insert_with(|| resolver(&attributes.cpu, &attributes.features).map(Arc::from)).clone()
    }
}

/// Whether the lists of switches alone show that `outer` has what `inner` has.
fn names_features_of(outer: &Attributes, inner: &Attributes, is_forced: bool) -> bool {
    let lists = |features: &str, wanted: &str| features.split(',').any(|feature| feature == wanted);
    let has_added =
        inner.features.split(',').all(|feature| !feature.starts_with('+') || lists(&outer.features, feature));
    let lacks_no_more =
        outer.features.split(',').all(|feature| !feature.starts_with('-') || lists(&inner.features, feature));
    let has_same_base = outer.cpu == inner.cpu || inner.cpu.is_empty();
    has_added && (is_forced || (has_same_base && lacks_no_more))
}

fn passes_wide_vectors(callee: &Function) -> bool {
    let is_wide = |param: &Param| param.ty.is_vector() && param.ty.bits() > MAX_STABLE_VECTOR_BITS;
    let has_wide = |signature: &Signature| signature.params.iter().chain(signature.results.iter()).any(is_wide);
    let calls = callee.all_insts().filter(|&inst| matches!(callee.opcode(inst), Opcode::G_CALL | Opcode::G_INVOKE));
    calls.filter_map(|call| callee.site_of(call)).any(|site| has_wide(callee.call_site(site)))
}
