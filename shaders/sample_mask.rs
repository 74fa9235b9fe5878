//! Mends naga's SPIR-V for a shader that writes a sample mask. naga declares the mask as one
//! integer, and Vulkan demands an array of them.

use std::collections::{HashMap, HashSet};

/// The numbers of the SPIR-V specification.
const HEADER_WORDS: usize = 5;
const ID_BOUND_WORD: usize = 3;
const TYPE_ARRAY: u32 = 28;
const TYPE_POINTER: u32 = 32;
const CONSTANT: u32 = 43;
const VARIABLE: u32 = 59;
const STORE: u32 = 62;
const ACCESS_CHAIN: u32 = 65;
const DECORATE: u32 = 71;
const BUILT_IN: u32 = 11;
const SAMPLE_MASK: u32 = 20;
const OUTPUT: u32 = 3;

/// Makes each sample mask an array of one element, and stores to that element.
pub fn declare_as_array(words: &[u32]) -> Vec<u32> {
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let mut mended = header.to_vec();
    let mut emit = |opcode: u32, operands: &[u32]| {
        mended.push((operands.len() as u32 + 1) << 16 | opcode);
        mended.extend(operands);
    };
    let mut id_bound = header[ID_BOUND_WORD];
    let mut new_id = || {
        id_bound += 1;
        id_bound - 1
    };
    let mut masks = HashSet::new();
    let mut pointees = HashMap::new();
    // For each mask, the type of a pointer to its element, and the constant 0.
    let mut elements = HashMap::new();
    while let Some(&first) = rest.first() {
        let (instruction, after) = rest.split_at(first as usize >> 16);
        rest = after;
        let (opcode, operands) = (first & 0xffff, &instruction[1..]);
        match (opcode, operands) {
            (DECORATE, &[variable, BUILT_IN, SAMPLE_MASK]) => _ = masks.insert(variable),
            (TYPE_POINTER, &[pointer, _, pointee]) => _ = pointees.insert(pointer, pointee),
            (VARIABLE, &[pointer, variable, OUTPUT]) if masks.contains(&variable) => {
                let integer = pointees[&pointer];
                let [zero, one, array, array_pointer] = [(); 4].map(|()| new_id());
                emit(CONSTANT, &[integer, zero, 0]);
                emit(CONSTANT, &[integer, one, 1]);
                emit(TYPE_ARRAY, &[array, integer, one]);
                emit(TYPE_POINTER, &[array_pointer, OUTPUT, array]);
                emit(VARIABLE, &[array_pointer, variable, OUTPUT]);
                elements.insert(variable, (pointer, zero));
                continue;
            }
            (STORE, &[variable, value]) if masks.contains(&variable) => {
                let ((pointer, zero), element) = (elements[&variable], new_id());
                emit(ACCESS_CHAIN, &[pointer, element, variable, zero]);
                emit(STORE, &[element, value]);
                continue;
            }
            _ => {}
        }
        emit(opcode, operands);
    }
    mended[ID_BOUND_WORD] = id_bound;
    mended
}
