//! Writes lengths in the units that the player has chosen.

use super::choices::Units;

const FOOT: f32 = 0.3048;

impl Units {
    /// The symbol of the unit for plain numbers, and its size in metres.
    pub(crate) fn base(self) -> (&'static str, f32) {
        match self {
            Self::Metric => ("m", 1.0),
            Self::Imperial => ("ft", FOOT),
        }
    }

    /// A length as a tape would give it: to the centimetre, or in feet and quarters of an inch.
    pub(crate) fn length(self, metres: f32) -> String {
        if self == Self::Metric {
            return format!("{metres:.2} m");
        }
        let quarters = (metres / FOOT * 48.0).round() as u64;
        let fraction = ["", "¼", "½", "¾"][quarters as usize % 4];
        match (quarters / 48, quarters % 48 / 4) {
            (0, inches) => format!("{inches}{fraction}″"),
            (feet, inches) => format!("{feet}′ {inches}{fraction}″"),
        }
    }
}

#[test]
fn inches_carry_into_feet() {
    let lengths = [0.0, 0.1905, 0.3047, 2.032, 30.486].map(|it| Units::Imperial.length(it));
    assert_eq!(lengths, ["0″", "7½″", "1′ 0″", "6′ 8″", "100′ 0¼″"]);
}
