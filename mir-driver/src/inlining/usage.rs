//! Which symbols of a module are in use, and the module without the others.

use mir_core::{Comdat, Constant, Definition, Function, IdMap, Label, Linkage, Module, Operand, Symbol};

/// What must stay for a reason other than a mention counts as mentioned this often.
const MANY: u32 = 2;

/// Each mention of a symbol in `function`.
pub(super) fn mentions(function: &Function, module: &Module) -> Vec<Symbol> {
    let mut mentions: Vec<_> =
        function.exception_types().iter().chain([&function.attributes.personality]).flatten().copied().collect();
    for operand in function.all_insts().flat_map(|inst| function.operands(inst)) {
        let label = match (*operand, operand.vreg().and_then(|value| function.constant(value))) {
            (Operand::Label { label, .. }, _) | (_, Some(Constant::Address(label, _))) => label,
            _ => continue,
        };
        match label {
            Label::Symbol(symbol) => mentions.push(symbol),
            Label::Library(name) => mentions.extend(module.symbol_named(function.name(name))),
            _ => {}
        }
    }
    mentions
}

/// How often each symbol is mentioned by what is in use, which is 0 for one that is not in use itself.
pub(super) fn count<'a>(
    module: &Module,
    may_drop: impl Fn(Symbol) -> bool,
    mentions_in_body: impl Fn(Symbol) -> &'a [Symbol],
) -> IdMap<Symbol, u32> {
    let mut members = IdMap::<Comdat, Vec<Symbol>>::default();
    members.reset(module.comdats().len(), Vec::new());
    let mut pending = Vec::new();
    for (symbol, info) in module.symbols().iter() {
        info.comdat.iter().for_each(|&comdat| members[comdat].push(symbol));
        if !may_drop(symbol) || info.associated.is_some() {
            pending.push((symbol, MANY));
        }
    }
    for initialiser in module.constructors.iter().chain(&module.destructors) {
        pending.extend(initialiser.associated.into_iter().chain([initialiser.function]).map(|symbol| (symbol, MANY)));
    }

    let mut counts = IdMap::<Symbol, u32>::default();
    counts.reset(module.symbols().len(), 0);
    while let Some((symbol, times)) = pending.pop() {
        counts[symbol] = counts[symbol].saturating_add(times);
        if counts[symbol] != times {
            continue;
        }
        let info = &module[symbol];
        pending.extend(mentions_in_body(symbol).iter().map(|&named| (named, 1)));
        // The linker takes a group from one object, and expects all its members there.
        let group = info.comdat.map(|comdat| std::mem::take(&mut members[comdat])).unwrap_or_default();
        let mut others: Vec<_> = group.into_iter().filter(|&member| member != symbol).chain(info.associated).collect();
        match &info.definition {
            Definition::Data(data) => {
                others.extend(
                    data.relocations.iter().flat_map(|address| address.minus.into_iter().chain([address.symbol])),
                );
            }
            Definition::Alias { target, .. } | Definition::Indirect { resolver: target } => others.push(*target),
            _ => {}
        }
        pending.extend(others.into_iter().map(|other| (other, MANY)));
    }
    counts
}

/// An unused symbol keeps its number and its name, which source lines may need, and becomes a plain declaration.
pub(super) fn without_unused(module: &Module, counts: &IdMap<Symbol, u32>) -> Module {
    let mut module = module.clone();
    for (symbol, _) in counts.iter().filter(|&(_, &count)| count == 0) {
        let info = &mut module[symbol];
        if info.is_defined() {
            info.definition = Definition::External;
            info.linkage = Linkage::External;
            info.visibility = Default::default();
            info.comdat = None;
            info.section = None;
        }
    }
    module
}
