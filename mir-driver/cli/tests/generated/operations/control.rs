//! The rules for branches, loops and memory.

use std::collections::BTreeSet;

use super::{Generator, Type};

impl Generator {
    fn enter(&mut self, terminator: String, block: &str) {
        self.lines.extend([terminator, format!("{block}:")]);
        self.block = block.into();
    }

    /// A phi after a branch or a switch.
    pub(super) fn branch(&mut self, ty: Type, depth: u32) -> Option<String> {
        let key_type = Type::scalar(if self.random.one_in(2) { 1 } else { self.random.pick(&self.widths) });
        let first = self.operand(ty, 0);
        let join = self.name("join");
        let arms: Vec<String> = (0..if key_type.bits == 1 { 1 } else { 3 }).map(|_| self.name("arm")).collect();
        let mut terminator = if key_type.bits == 1 {
            format!("br i1 {}, label %{}, label %{join}", self.condition(key_type, depth), arms[0])
        } else {
            let key = self.value(key_type, depth);
            let base = self.number(key_type);
            let cases: BTreeSet<i128> = (0..=self.below(14))
                .map(|_| key_type.wrap(base.wrapping_add(i128::from(self.below(18)) - 9)))
                .collect();
            let cases: Vec<String> =
                cases.iter().map(|case| format!("{key_type} {case}, label %{}", self.random.pick(&arms))).collect();
            format!("switch {key_type} {key}, label %{join} [{}]", cases.join(" "))
        };
        let mut inputs = vec![format!("[{first}, %{}]", self.block)];
        let dominating = self.known.len();
        for arm in &arms {
            self.enter(terminator, arm);
            let value = self.operand(ty, depth);
            inputs.push(format!("[{value}, %{}]", self.block));
            self.known.truncate(dominating);
            terminator = format!("br label %{join}");
        }
        self.enter(terminator, &join);
        Some(self.emit(format!("phi {ty} {}", inputs.join(", "))))
    }

    /// A few trips that carry two values, the second of which is the first one trip late.
    pub(super) fn counted_loop(&mut self, ty: Type, depth: u32) -> Option<String> {
        let counter_type = Type::scalar(self.other(Type::scalar(8)).bits.max(4));
        let step = self.random.pick(&[1, -1, 3, -5]);
        let start = self.operand(counter_type, 0);
        let (first, second) = (self.operand(ty, depth), self.operand(ty, 0));
        let trips = i128::from(1 + self.below(7));
        let last = self.apply("add", counter_type, &start, &counter_type.splat(trips * step));
        let (before, header) = (self.block.clone(), self.name("loop"));
        self.enter(format!("br label %{header}"), &header);

        let place_of_phis = self.lines.len();
        let [counter, newer, older] = ["counter", "newer", "older"].map(|role| format!("%{header}.{role}"));
        self.known.extend([(counter_type, counter.clone()), (ty, newer.clone()), (ty, older.clone())]);
        let term = self.value(ty, depth);
        let opcode = self.random.pick(&["add", "xor"]);
        let newest = self.apply(opcode, ty, &older, &term);
        let stepped = self.apply("add", counter_type, &counter, &counter_type.splat(step));
        let tested = self.random.pick(&[&counter, &stepped]);
        let goes_on = self.apply("icmp ne", counter_type, tested, &last);

        let phis =
            [(&counter, counter_type, &start, &stepped), (&newer, ty, &first, &newest), (&older, ty, &second, &newer)];
        let latch = &self.block;
        let phis = phis
            .map(|(name, ty, initial, next)| format!("{name} = phi {ty} [{initial}, %{before}], [{next}, %{latch}]"));
        self.lines.splice(place_of_phis..place_of_phis, phis);
        self.enter(format!("br i1 {goes_on}, label %{header}, label %{header}.done"), &format!("{header}.done"));
        Some(self.random.pick(&[&newest, &newest, &newer, &older]).clone())
    }

    /// A load with stores behind it that may overlap, so that folding it into a later reader would be wrong.
    pub(super) fn through_memory(&mut self, ty: Type, depth: u32) -> Option<String> {
        // Padding bits have no value, so only the same type may read them back.
        if ty != ty.padded() {
            let value = self.operand(ty, depth);
            self.store(ty, &value, "%slot");
            return Some(self.load(ty, "%slot"));
        }
        let place = self.address(depth);
        let loaded = self.load(ty, &place);
        for _ in 0..self.below(5) {
            let lanes = self.random.pick(&[None, None, ty.lanes]);
            let stored_type = self.other(Type { bits: 8, lanes });
            if stored_type.total_bits().is_multiple_of(8) {
                let value = self.operand(stored_type, depth.saturating_sub(1));
                let near = self.address(0);
                self.store(stored_type, &value, &near);
            }
        }
        if self.random.one_in(2) {
            let term = self.operand(ty, depth);
            let opcode = self.random.pick(&["add", "sub", "and", "or", "xor"]);
            let updated = self.apply(opcode, ty, &loaded, &term);
            self.store(ty, &updated, &place);
        }
        let near = self.address(0);
        Some(if self.random.one_in(2) { loaded } else { self.load(ty, &near) })
    }
}
