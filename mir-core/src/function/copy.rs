//! Copying a function into the memory of another.

use super::Function;

impl Function {
    /// Makes this a clone of `source`, but keeps its memory, so that later edits find room.
    pub fn copy_from(&mut self, source: &Self) {
        let Self {
            symbol,
            signature,
            attributes,
            properties,
            frame,
            location,
            isa,
            layout,
            blocks,
            insts,
            operands,
            memories,
            vregs,
            constants,
            tables,
            spare: _,
            effects_seen,
            types_seen,
            control_flow_revision: _,
            code_revision: _,
        } = source;
        self.reset(*symbol, signature.clone());
        self.attributes.clone_from(attributes);
        self.properties = *properties;
        self.frame.clone_from(frame);
        self.location = *location;
        self.isa.clone_from(isa);
        self.layout.clone_from(layout);
        self.blocks.clone_from(blocks);
        self.insts.clone_from(insts);
        self.operands.clone_from(operands);
        self.memories.clone_from(memories);
        self.vregs.clone_from(vregs);
        self.constants.clone_from(constants);
        self.tables.clone_from(tables);
        self.tables.variables.iter_mut().for_each(|variables| variables.forget_revision());
        self.effects_seen = *effects_seen;
        self.types_seen = *types_seen;
    }
}
