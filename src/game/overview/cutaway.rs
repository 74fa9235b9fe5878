//! The slow part of the overview: finding the storeys, and the cross-section at a cut. It works on
//! a snapshot, so that it can run beside the frames.

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};

use super::framing::{self, ShownRegion};
use crate::body::{Body, Surroundings};
use crate::error::excerpt;
use crate::math::Bounds;
use crate::plan::{Section, SectionQuery};
use crate::player::Simulation;
use crate::settings::{BodySettings, LevelSettings};
use crate::world::{Filter, World};

/// The storey that a cut shows begins at least this far under it.
const MIN_CUT_HEIGHT: f32 = 0.5;
const MAX_STOREY_NAME_CHARS: usize = 20;

/// A part of the level, cut open at one height.
pub struct Cutaway {
    pub(super) region: ShownRegion,
    /// The world-space height above which nothing is shown.
    pub height: f32,
    pub section: Section,
    /// The file's name for the storey that is cut.
    pub(super) storey_name: Option<String>,
}

impl Cutaway {
    /// The part of the level that is drawn.
    pub fn shown_bounds(&self) -> Bounds {
        let Bounds { min, max } = self.region.bounds;
        Bounds {
            min,
            max: max.with_y(self.height),
        }
    }
}

/// What to cut.
pub(super) enum Cut {
    /// What a new miniature shows, at the player's storey.
    RoundPlayer,
    /// A region that has been scanned, at another height.
    AtHeight(ShownRegion, f32),
    /// Another region, at this height, or uncut.
    OfRegion(Bounds, Option<f32>),
}

/// The player and their world, as they were when a cut was asked for.
pub(super) struct Snapshot {
    world: Arc<World>,
    settings: (BodySettings, LevelSettings),
    feet: Vec3,
    /// Where somebody may stand, which no cap may cover.
    places: Vec<Vec3>,
}

impl Snapshot {
    pub fn of(player: &Simulation) -> Self {
        let feet = player.output().stance.feet;
        let places = player
            .judge()
            .viewpoints()
            .map(|viewpoint| viewpoint.place.feet);
        let settings = player.settings();
        Self {
            world: player.judge().world().clone(),
            settings: (settings.body.clone(), settings.level.clone()),
            feet,
            places: places.chain([feet, player.start().feet]).collect(),
        }
    }

    pub fn cut(&self, cut: Cut) -> Cutaway {
        let body = Body::new(&self.world, &self.settings.0, &self.settings.1);
        let scan = |bounds| ShownRegion::scan(&body, self.feet, bounds);
        let (region, height) = match cut {
            Cut::AtHeight(region, height) => (region, height),
            Cut::RoundPlayer => {
                let mut region = scan(framing::initial_bounds(&self.world, self.feet));
                let height = region.cut_for_player(&body, self.feet);
                region.insert_cut(height);
                (region, height)
            }
            Cut::OfRegion(bounds, height) => {
                let mut region = scan(bounds);
                let height = height.filter(|&height| height > region.bounds.min.y);
                let height = height.unwrap_or(region.uncut_height());
                region.insert_cut(height);
                (region, height)
            }
        };
        let storey = self.world.storey_under(height - MIN_CUT_HEIGHT);
        let mut cutaway = Cutaway {
            region,
            height,
            section: Section::default(),
            storey_name: storey.map(|name| excerpt(name, MAX_STOREY_NAME_CHARS)),
        };
        let open = self
            .places
            .iter()
            .filter(|&&feet| framing::is_uncovered(&body, feet, height));
        let query = SectionQuery {
            region: cutaway.shown_bounds(),
            filter: Filter {
                moving: false,
                ..framing::occluder_filter(&body)
            },
            inside_out: Surroundings::is_inside_out(&body, self.feet),
            open_points: &Vec::from_iter(open.map(|feet| feet.xz())),
        };
        cutaway.section = Section::compute(&self.world, &query);
        cutaway
    }
}
