//! Makes sure that nothing large is freed on the frame thread, where that would cost frames.

use std::any::Any;
use std::sync::Arc;

/// Holds a reference to everything large that is handed to the frame thread. That thread, its
/// renderers and their frames in flight can then drop theirs in any order, and none is the last.
#[derive(Default)]
pub struct DeferredDrop(Vec<Arc<dyn Any + Send + Sync>>);

impl DeferredDrop {
    pub fn retain<T: Any + Send + Sync>(&mut self, shared: &Arc<T>) {
        self.0.push(shared.clone());
    }

    /// Frees, on this thread, what nobody else holds any more.
    pub fn collect(&mut self) {
        self.0.retain(|shared| Arc::strong_count(shared) > 1);
    }
}

#[test]
fn a_value_is_freed_by_the_collection_after_its_last_user_drops_it() {
    let level = Arc::new(0);
    let weak = Arc::downgrade(&level);
    let mut deferred = DeferredDrop::default();
    deferred.retain(&level);
    deferred.collect();
    drop(level);
    assert!(
        weak.upgrade().is_some(),
        "its user must not be the one to free it"
    );
    deferred.collect();
    assert!(weak.upgrade().is_none());
}
