//! Something of the program's that is destroyed once neither the program nor any graph or launch refers to it.

use super::{Graph, Graphs};
use crate::{Handle, handle_of, lock};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

pub struct UserObject(Box<dyn Fn() + Send + Sync>);

struct Entry {
    object: Weak<UserObject>,
    /// The program's references, with their number.
    held: Option<(Arc<UserObject>, u64)>,
}

/// No object is dropped while this is locked.
#[derive(Default)]
pub(super) struct Table(Mutex<BTreeMap<Handle, Entry>>);

impl Drop for UserObject {
    fn drop(&mut self) {
        (self.0)();
    }
}

impl Graphs {
    pub fn create_user_object(&self, destroy: impl Fn() + Send + Sync + 'static, references: u64) -> Handle {
        let object = Arc::new(UserObject(Box::new(destroy)));
        let (handle, mut table) = (handle_of(&object), lock(&self.user_objects.0));
        table.retain(|_, entry| entry.object.strong_count() > 0);
        table.insert(handle, Entry { object: Arc::downgrade(&object), held: Some((object, references)) });
        handle
    }

    /// `None` if it has been destroyed.
    pub fn user_object(&self, handle: Handle) -> Option<Arc<UserObject>> {
        lock(&self.user_objects.0).get(&handle)?.object.upgrade()
    }

    /// Changes the number of the program's references, unless it has too few.
    pub fn count_references(&self, object: &Arc<UserObject>, change: i64) {
        let mut table = lock(&self.user_objects.0);
        let Some(Entry { held, .. }) = table.get_mut(&handle_of(object)) else { return };
        if let Some(count) = held.as_ref().map_or(0, |(_, count)| *count).checked_add_signed(change) {
            *held = (count > 0).then(|| (object.clone(), count));
        }
    }
}

impl Graph {
    /// The same for the graph's own.
    pub fn count_references(&self, object: &Arc<UserObject>, change: i64) {
        let mut all = lock(&self.user_objects);
        let before = all.iter().find(|(other, _)| Arc::ptr_eq(other, object)).map_or(0, |(_, count)| *count);
        if let Some(count) = before.checked_add_signed(change) {
            all.retain(|(other, _)| !Arc::ptr_eq(other, object));
            all.extend((count > 0).then(|| (object.clone(), count)));
        }
    }
}
