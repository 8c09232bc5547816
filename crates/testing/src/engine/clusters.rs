//! Loads at constant distances from one address. The furthest ends at the end of its buffer, or one word past that.

use super::{Case, argument, global_word, new_function, word_address};
use anywarp_ir::*;
use fastrand::Rng;

pub fn generate(mut rng: Rng) -> Case {
    let mut function = new_function(&mut rng);
    let (entry, threads) = (function.entry, function.threads());
    let b = &Builder::new(&mut function, entry);
    let reach = rng.choice([8, 300, 3000]).unwrap();
    let mut distances: Vec<u32> = (0..rng.u32(2..12)).map(|_| rng.u32(..reach)).collect();
    let furthest = distances.iter().max().unwrap() + 1;
    distances.insert(rng.usize(..distances.len()), furthest);
    let (step, active) = (rng.u32(..3), if rng.bool() { threads } else { rng.u32(1..threads) });
    let words = (active - 1) * step + furthest + u32::from(rng.u8(..4) > 0);

    let (thread, source) = (b.local_index(), argument(b, 0));
    let (first, result) =
        (word_address(b, source, b.mul(thread, step)), word_address(b, argument(b, 1), thread));
    b.guarded(b.ult(thread, active), || {
        let mut mixed = thread;
        for distance in distances {
            mixed = b.add(b.mul(mixed, 3), b.load(global_word(), b.add(first, 4 * distance))[0]);
            if rng.u8(..8) == 0 {
                b.store(global_word(), result, mixed);
            }
        }
        b.store(global_word(), result, mixed);
    });
    b.terminate(Terminator::Exit);
    Case {
        function,
        groups: 1,
        buffers: vec![(0..words).map(|_| rng.u32(..)).collect(), vec![0; threads as usize]],
    }
}
