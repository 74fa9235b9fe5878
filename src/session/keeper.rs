//! Makes sure that a level is never freed on the frame thread, where that would cost frames.

use std::any::Any;
use std::sync::Arc;

/// Holds a share of everything large that is handed to the frame thread. That thread, its renderers
/// and their frames in flight can then let go in any order, and none of them is the last.
#[derive(Default)]
pub struct Keeper(Vec<Arc<dyn Any + Send + Sync>>);

impl Keeper {
    pub fn keep<T: Any + Send + Sync>(&mut self, shared: &Arc<T>) {
        self.0.push(shared.clone());
    }

    /// Frees, on this thread, what nobody else holds any more.
    pub fn sweep(&mut self) {
        self.0.retain(|shared| Arc::strong_count(shared) > 1);
    }
}

#[test]
fn a_thing_is_freed_by_the_sweep_after_its_last_user_lets_go() {
    let level = Arc::new(0);
    let watcher = Arc::downgrade(&level);
    let mut keeper = Keeper::default();
    keeper.keep(&level);
    keeper.sweep();
    drop(level);
    assert!(
        watcher.upgrade().is_some(),
        "its user must not be the one to free it"
    );
    keeper.sweep();
    assert!(watcher.upgrade().is_none());
}
