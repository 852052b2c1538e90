//! Saves and restores state at a cost that follows what has changed.
//!
//! Large arrays are [`Table`]s. What seldom changes lies behind an `Arc` and is copied on write, and the rest is cloned.

mod pages;
mod table;

pub(crate) use table::Table;

pub(crate) trait Rewind: Clone {
    /// A copy whose tables are hollow. It is good for [`restore`](Self::restore) only.
    #[must_use]
    fn save(&mut self) -> Self;

    fn restore(&mut self, saved: &Self);

    /// Makes a working value of a saved one.
    #[must_use]
    fn revive(&self) -> Self {
        let mut value = self.clone();
        value.restore(self);
        value
    }
}

/// Implements [`Rewind`] for a struct: the fields before the semicolon by their own, and those after it by cloning.
macro_rules! rewind_fields {
    ($name:ty { $($nested:ident),* ; $($cloned:ident),* }) => {
        impl $crate::store::rewind::Rewind for $name {
            fn save(&mut self) -> Self {
                Self {
                    $($nested: $crate::store::rewind::Rewind::save(&mut self.$nested),)*
                    $($cloned: self.$cloned.clone(),)*
                }
            }

            fn restore(&mut self, saved: &Self) {
                $($crate::store::rewind::Rewind::restore(&mut self.$nested, &saved.$nested);)*
                $(self.$cloned.clone_from(&saved.$cloned);)*
            }
        }
    };
}
pub(crate) use rewind_fields;

impl<T: Rewind> Rewind for Option<T> {
    fn save(&mut self) -> Self {
        self.as_mut().map(T::save)
    }

    fn restore(&mut self, saved: &Self) {
        match (&mut *self, saved) {
            (Some(value), Some(saved)) => value.restore(saved),
            _ => *self = saved.as_ref().map(T::revive),
        }
    }
}

impl<T: Rewind> Rewind for Vec<T> {
    fn save(&mut self) -> Self {
        self.iter_mut().map(T::save).collect()
    }

    fn restore(&mut self, saved: &Self) {
        self.truncate(saved.len());
        for (value, saved) in self.iter_mut().zip(saved) {
            value.restore(saved);
        }
        self.extend(saved[self.len()..].iter().map(T::revive));
    }
}
