//! What the program holds by a handle. A handle that was not given out is never followed.
//!
//! An object lives while the program retains it, or another object or a queued command needs it.

use crate::abi::*;
use crate::dispatch::{TABLE, Table};
use anywarp_driver::Handles;
use std::any::Any;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, Weak};

pub trait Kind: Send + Sync + Sized + 'static {
    /// The code for a handle that is not one of these.
    const INVALID: i32;
}

/// The loader finds the driver through an object's first word.
#[repr(C)]
pub struct Object<T> {
    table: &'static Table,
    destructors: Mutex<Vec<(extern "C" fn(Address, Address), Address)>>,
    inner: T,
}

pub type Shared<T> = Arc<Object<T>>;

#[repr(transparent)]
pub struct Ref<T>(Address, PhantomData<T>);

type Anything = dyn Any + Send + Sync;

struct Entry {
    object: Weak<Anything>,
    /// One for each reference of the program's.
    retained: Mutex<Vec<Arc<Anything>>>,
}

static LIVE: Handles<Entry> = Handles::new();

impl<T: Kind> Object<T> {
    /// The program has no reference yet.
    pub fn new(inner: T) -> Shared<T> {
        let object = Arc::new(Object { table: &TABLE, destructors: Mutex::default(), inner });
        let entry = Entry { object: Arc::<Self>::downgrade(&object), retained: Mutex::default() };
        LIVE.add_as(object.handle().0, entry);
        object
    }

    pub fn create(inner: T) -> Result<Ref<T>> {
        Self::new(inner).retained()
    }

    /// Gives the program a reference.
    pub fn retained(self: &Arc<Self>) -> Result<Ref<T>> {
        let reference = self.clone();
        lock(&LIVE.get(self.handle().0).ok_or(T::INVALID)?.retained).push(reference);
        Ok(self.handle())
    }

    pub fn references(&self) -> u32 {
        LIVE.get(self.handle().0).map_or(1, |entry| lock(&entry.retained).len().max(1) as u32)
    }

    pub fn on_destruction(&self, callback: Callback, data: Address) -> Result {
        lock(&self.destructors).push((callback.ok_or(crate::constants::CL_INVALID_VALUE)?, data));
        Ok(())
    }
}

impl<T> Object<T> {
    pub fn handle(&self) -> Ref<T> {
        Ref::at(std::ptr::from_ref(self).expose_provenance() as Address)
    }
}

impl<T> std::ops::Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        let address = self.handle().0;
        LIVE.remove(address);
        lock(&self.destructors).drain(..).rev().for_each(|(callback, data)| callback(address, data));
    }
}

impl<T> Ref<T> {
    pub const NULL: Self = Self::at(0);

    pub const fn at(address: Address) -> Self {
        Ref(address, PhantomData)
    }

    pub fn address(self) -> Address {
        self.0
    }

    pub fn of(object: Option<&Shared<T>>) -> Self {
        object.map_or(Self::NULL, |object| object.handle())
    }
}

impl<T: Kind> Ref<T> {
    pub fn get(self) -> Result<Shared<T>> {
        let object = LIVE.get(self.0).and_then(|entry| entry.object.upgrade());
        Ok(object.and_then(|object| object.downcast().ok()).ok_or(T::INVALID)?)
    }

    pub fn optional(self) -> Result<Option<Shared<T>>> {
        (self.0 != 0).then(|| self.get()).transpose()
    }
}

impl<T> Copy for Ref<T> {}

impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        *self
    }
}

pub fn retain<T: Kind>(handle: Ref<T>) -> Result {
    handle.get()?.retained().map(drop)
}

pub fn release<T: Kind>(handle: Ref<T>) -> Result {
    let _until_unlocked = handle.get()?;
    let released = LIVE.get(handle.0).and_then(|entry| lock(&entry.retained).pop());
    require(released.is_some(), T::INVALID)
}
