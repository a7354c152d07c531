//! A one-probe table in front of a hash map, for columns that repeat a few values.

/// Odd constants with well-mixed bits, one for each part of a word.
const MULTIPLIERS: [u64; 5] = [
    0x9E37_79B9_7F4A_7C15,
    0xD6E8_FEB8_6659_FD93,
    0xBF58_476D_1CE4_E5B9,
    0x94D0_49BB_1331_11EB,
    0xFF51_AFD7_ED55_8CCD,
];

/// Maps a word, which is a value packed into `N` integers, to the number of its level. A slot keeps
/// the first word that lands in it.
pub(crate) struct Cache<const N: usize> {
    slots: Vec<([u64; N], u32)>,
}

/// A [`Cache`] borrowed for a loop, small enough to stay in registers.
pub(crate) struct Probe<'a, const N: usize> {
    slots: &'a mut [([u64; N], u32)],
    shift: u32,
}

impl<const N: usize> Cache<N> {
    /// A cache that suits a scan of this many `rows`.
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
        let hash =
            (0..N).fold(0u64, |hash, i| hash.wrapping_add(word[i].wrapping_mul(MULTIPLIERS[i])));
        (hash >> self.shift) as usize
    }

    /// The code of `word`, from `look_up` unless it is remembered.
    #[inline(always)]
    pub fn get(&mut self, word: [u64; N], look_up: impl FnOnce() -> u32) -> u32 {
        let index = self.index(word);
        let (held, code) = self.slots[index];
        if (0..N).all(|i| held[i] == word[i]) {
            return code;
        }
        std::hint::cold_path();
        let code = look_up();
        if self.index(held) != index {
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
