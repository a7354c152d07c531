//! Numbers the distinct byte strings of a column, without an allocation for each.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

/// Byte strings, coded from 0 in the order met.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<Vec<u8>>")]
pub(crate) struct Dictionary {
    bytes: Vec<u8>,
    /// Where each level starts and ends in `bytes`, and its hash.
    entries: Vec<(usize, usize, u64)>,
    table: HashTable<u32>,
    hasher: RandomState,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn level(&self, code: usize) -> &[u8] {
        let (start, end, _) = self.entries[code];
        &self.bytes[start..end]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|code| self.level(code))
    }

    #[inline]
    fn find(&self, hash: u64, level: &[u8]) -> Option<u32> {
        self.table.find(hash, |&code| self.level(code as usize) == level).copied()
    }

    #[inline]
    pub fn get(&self, level: &[u8]) -> Option<u32> {
        self.find(self.hasher.hash_one(level), level)
    }

    /// The code of `level`, which is added if it is new.
    #[inline]
    pub fn insert(&mut self, level: &[u8]) -> u32 {
        let hash = self.hasher.hash_one(level);
        self.find(hash, level).unwrap_or_else(|| {
            let code = self.len() as u32;
            self.entries.push((self.bytes.len(), self.bytes.len() + level.len(), hash));
            self.bytes.extend_from_slice(level);
            self.table.insert_unique(hash, code, |&code| self.entries[code as usize].2);
            code
        })
    }

    /// The levels with these codes, coded anew in that order.
    pub fn select(&self, codes: &[usize]) -> Self {
        let mut selected = Self::default();
        for &code in codes {
            selected.insert(self.level(code));
        }
        selected
    }
}

impl From<Vec<Vec<u8>>> for Dictionary {
    fn from(levels: Vec<Vec<u8>>) -> Self {
        let mut dictionary = Self::default();
        for level in &levels {
            dictionary.insert(level);
        }
        dictionary
    }
}

impl Serialize for Dictionary {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
