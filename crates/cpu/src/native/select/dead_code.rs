//! Removes the instructions and phis that nothing needs.

use crate::native::machine::*;
use crate::native::site::Purpose;
use anywarp_ir::SecondaryMap;

fn has_effect(machine: &Machine, item: &Item) -> bool {
    let Item::Instruction(instruction) = item else { return true };
    match instruction.operation {
        Operation::Access(site) => {
            let site = &machine.sites[site as usize];
            site.purpose != Purpose::Load || site.window.is_some()
        }
        operation => operation == Operation::Fence,
    }
}

pub fn remove(machine: &mut Machine) {
    let mut needs = SecondaryMap::<Reg, &[Reg]>::new();
    let mut pending: Vec<Reg> = Vec::new();
    for item in &machine.items {
        item.results().for_each(|result| needs[result] = item.operands());
        item.phis().iter().for_each(|phi| needs[phi.result] = &phi.sources);
        if has_effect(machine, item) {
            pending.extend(item.operands());
        }
    }
    let mut is_needed = SecondaryMap::<Reg, bool>::new();
    while let Some(reg) = pending.pop() {
        if !std::mem::replace(&mut is_needed[reg], true) {
            pending.extend(needs[reg]);
        }
    }
    let mut items = std::mem::take(&mut machine.items);
    items.retain_mut(|item| {
        if let Item::EndIf(phis) | Item::Loop(phis) = item {
            phis.retain(|phi| is_needed[phi.result]);
        }
        has_effect(machine, item) || item.results().any(|result| is_needed[result])
    });
    machine.items = items;
}
