//! A one-probe table in front of a hash map, for columns that repeat a few values.

/// Remembers the code of the first word that lands in each slot.
pub(crate) struct Cache {
    slots: Vec<(i128, u32)>,
}

#[inline(always)]
fn hash(word: i128) -> usize {
    let mixed = (word as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ (word >> 64) as u64;
    ((mixed ^ (mixed >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 48) as usize
}

impl Cache {
    /// A cache for a scan of so many rows.
    pub fn new(rows: usize) -> Self {
        // A slot is free while it holds a word that belongs elsewhere. Zero belongs in slot 0.
        let mut slots = vec![(0, 0); (rows / 16).clamp(64, 1 << 13).next_power_of_two()];
        slots[0].0 =
            (1..).find(|&word| !hash(word).is_multiple_of(64)).expect("the hash is not constant");
        Self { slots }
    }

    /// The code of `word`, from `look_up` unless it is remembered.
    #[inline(always)]
    pub fn get(&mut self, word: i128, look_up: impl FnOnce() -> u32) -> u32 {
        let mask = self.slots.len() - 1;
        let index = hash(word) & mask;
        let slot = &mut self.slots[index];
        if slot.0 == word {
            return slot.1;
        }
        std::hint::cold_path();
        let code = look_up();
        if hash(slot.0) & mask != index {
            *slot = (word, code);
        }
        code
    }
}
