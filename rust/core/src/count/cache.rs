//! A one-probe table in front of a hash map, for columns that repeat a few values.

/// Remembers the code of the first word of `N` parts that lands in each slot.
pub(crate) struct Cache<const N: usize> {
    slots: Vec<([u64; N], u32)>,
}

/// A [`Cache`] borrowed for a loop, small enough to stay in registers.
pub(crate) struct Probe<'a, const N: usize> {
    slots: &'a mut [([u64; N], u32)],
    shift: u32,
}

impl<const N: usize> Cache<N> {
    /// A cache for a scan of so many rows.
    pub fn new(rows: usize) -> Self {
        // A slot is free while it holds a word that belongs elsewhere. Zeros belong in slot 0, and
        // a leading one does not.
        let mut slots = vec![([0; N], 0); (rows / 16).clamp(64, 1 << 14).next_power_of_two()];
        slots[0].0[0] = 1;
        Self { slots }
    }

    #[inline(always)]
    pub fn probe(&mut self) -> Probe<'_, N> {
        Probe { shift: 64 - self.slots.len().ilog2(), slots: &mut self.slots }
    }
}

impl<const N: usize> Probe<'_, N> {
    #[inline(always)]
    fn index(&self, word: [u64; N]) -> usize {
        let hash = word
            .iter()
            .fold(0u64, |hash, part| hash.rotate_left(19) ^ part)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (hash >> self.shift) as usize
    }

    /// The code of `word`, from `look_up` unless it is remembered.
    #[inline(always)]
    pub fn get(&mut self, word: [u64; N], look_up: impl FnOnce() -> u32) -> u32 {
        let index = self.index(word);
        let (held, code) = &self.slots[index];
        if (0..N).fold(0, |differences, i| differences | (held[i] ^ word[i])) == 0 {
            return *code;
        }
        std::hint::cold_path();
        let code = look_up();
        if self.index(self.slots[index].0) != index {
            self.slots[index] = (word, code);
        }
        code
    }
}

/// A key or a string view as a word.
#[inline(always)]
pub(crate) fn halves(bits: u128) -> [u64; 2] {
    [bits as u64, (bits >> 64) as u64]
}
