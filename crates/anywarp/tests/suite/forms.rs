//! Every pure operation in every type and mode, on hard operands, against the evaluator.

use anywarp::{Device, Launch};
use anywarp_ir::eval::{FormTable, agrees};
use anywarp_ir::*;
use anywarp_runtime::{Program, load_kernel};
use anywarp_testing::{count_from, cpu, plain_vulkan, vulkan};

fn integer_forms() -> Vec<Form> {
    use Op::*;
    let any_width = [
        Add, Sub, Mul, UDiv, And, Or, Xor, Not, Shl, Shr, Sar, UMin, UMax, SMin, SMax, Eq, Ne, ULt, ULe, SLt,
        SLe, Select,
    ];
    let mut forms: Vec<Form> =
        any_width.into_iter().flat_map(|op| [(op, Type::I32), (op, Type::I64)]).collect();
    forms.extend(
        [Carry, HighestBit, CountBits, ReverseBits, Pack, Low, High, SignExtend].map(|op| (op, Type::I32)),
    );
    forms.extend(Signs::all().map(|signs| (Dot(signs), Type::I32)));
    forms
}

fn float_forms(t: Type) -> Vec<Form> {
    let mut ops = vec![Op::FNeg, Op::FAbs, Op::Flush, Op::Select, Op::FDiv, Op::Sqrt, Op::Scale];
    let mut forms = Vec::new();
    for &denormals in Denormals::ALL {
        ops.extend([Op::FMin(denormals), Op::FMax(denormals), Op::Saturate(denormals)]);
        ops.extend(Relation::ALL.iter().map(|&relation| Op::Compare(Comparison { relation, denormals })));
        for mode in Rounding::ALL.iter().map(|&rounding| FloatMode { rounding, denormals }) {
            ops.extend([Op::FAdd(mode), Op::FMul(mode), Op::Fma(mode), Op::Round(mode)]);
            ops.extend(
                [Type::F16, Type::F32, Type::F64]
                    .into_iter()
                    .filter(|&to| to != t)
                    .map(|to| Op::Convert(Conversion { to, mode })),
            );
        }
    }
    for (int, &sign) in
        [Type::I32, Type::I64].into_iter().flat_map(|int| Signedness::ALL.iter().map(move |sign| (int, sign)))
    {
        ops.push(Op::ToInt(Truncation { to: int, sign }));
        forms.extend(
            Rounding::ALL.iter().map(|&rounding| (Op::FromInt(IntConversion { to: t, sign, rounding }), int)),
        );
    }
    ops.extend(SpecialFunction::ALL.iter().filter(|_| t == Type::F32).map(|&function| Op::Special(function)));
    if t == Type::F64 {
        use SpecialFunction::*;
        ops.extend([Reciprocal, Sqrt, ReciprocalSqrt].map(Op::Estimate));
    }
    forms.extend(ops.into_iter().map(|op| (op, t)));
    forms
}

fn check(device: &Device) {
    let mut failures = Vec::new();
    let families = [integer_forms(), float_forms(Type::F16), float_forms(Type::F32), float_forms(Type::F64)];
    for forms in families.iter().flat_map(|family| family.chunks(12)) {
        let table = FormTable::new(forms.to_vec(), count_from("ANYWARP_TEST_SAMPLES", 4096) as u32, 1);
        let function = table.function(Nans::AllOnes);
        let (buffer, workgroup) = (device.upload(&table.memory()).unwrap(), function.workgroup.unwrap());
        let kernel = load_kernel(device, Program::new(function, Box::new(|_| None)).unwrap().into());
        kernel
            .launch(&Launch::new([table.groups(), 1, 1], workgroup).args(buffer.address().to_le_bytes()))
            .unwrap();
        let memory = buffer.to_vec().unwrap();
        for (index, &(op, t)) in forms.iter().enumerate() {
            if let Some((operands, found)) = table
                .results(&memory, index)
                .find(|&(operands, found)| !agrees((op, t), operands, found, Nans::AllOnes))
            {
                failures.push(format!(
                    "{op}:{t} of {operands:x?} gave {found:x}, not {:x?}",
                    eval::evaluate(op, t, &operands, Nans::AllOnes)
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn on_the_cpu() {
    check(&cpu());
}

#[test]
fn on_vulkan() {
    vulkan().iter().for_each(check);
}

#[test]
fn on_plain_vulkan() {
    plain_vulkan().iter().for_each(check);
}
