//! Shows the fields of a component to an inspector.
//!
//! `Reflect` cannot be derived for those that wrap a type of the core, as `Mover` and `NavTile` do. The core does not depend on Bevy, and
//! `reflect_remote` needs all fields to be public and hides the type from the docs. This shows chosen fields
//! under steady names, and one more named `rest` that carries the whole value, so that a copy through reflection loses nothing.
//! Saving does not use the fields: it goes through `Serialize`.

#![expect(clippy::transmute_ptr_to_ptr, reason = "`reflect_remote` writes them")]

use bevy::prelude::*;
use bevy::reflect::structs::Struct;
use bevy::reflect::{ApplyError, reflect_remote};
use tilenav::{Diagonals, Direction, PathError, Wrap};

#[reflect_remote(Diagonals)]
pub(crate) enum DiagonalsField {
    Never,
    Strict,
    OneSide,
    Always,
}

#[reflect_remote(Wrap)]
pub(crate) enum WrapField {
    None,
    X,
    Y,
    Both,
}

#[reflect_remote(Direction)]
pub(crate) enum DirectionField {
    East,
    NorthEast,
    North,
    NorthWest,
    West,
    SouthWest,
    South,
    SouthEast,
}

#[reflect_remote(Option<Direction>)]
pub(crate) enum HeadingField {
    None,
    Some(#[reflect(remote = DirectionField)] Direction),
}

#[reflect_remote(PathError)]
#[derive(Clone, Debug)]
#[reflect(opaque, Clone, Debug)]
pub(crate) struct ErrorField;

/// Applies the fields that a value has, `rest` first.
pub(crate) fn apply_fields(target: &mut dyn Struct, value: &dyn PartialReflect) -> Result<(), ApplyError> {
    let value = value.reflect_ref().as_struct()?;
    for index in (0..target.field_len()).rev() {
        let new = target.name_at(index).and_then(|name| value.field(name));
        if let Some((field, new)) = target.field_at_mut(index).zip(new) {
            field.try_apply(new)?;
        }
    }
    Ok(())
}

/// Implements `Reflect` for a component that is `Clone`, `Debug`, `TypePath`, `Serialize` and `Deserialize`.
///
/// `$rest` names the type of the field `rest`. In brackets come `PartialEq` and `ReflectDefault`, if it has them. A field whose
/// type is one of the wrappers above ends in `=> wrapped`.
macro_rules! reflect_fields {
    (@field $name:ident, $shown:ty, $reference:expr) => { $reference };
    (@field $name:ident, $shown:ty, $reference:expr, wrapped) => { <$shown as ReflectRemote>::$name($reference) };
    (
        $type:ident, $rest:ident, [$($equal:ident)?], [$($default:ident)?],
        |$it:ident| { $($name:ident: $shown:ty = $place:expr $(=> $wrapped:tt)?),* $(,)? }
    ) => {
        #[expect(clippy::transmute_ptr_to_ptr, reason = "`reflect_remote` writes them")]
        const _: () = {
            use std::any::Any;

            use bevy::ecs::reflect::ReflectComponent;
            use bevy::reflect::structs::{FieldIter, Struct, StructInfo};
            use bevy::reflect::utility::NonGenericTypeInfoCell;
            use bevy::reflect::*;
            use $crate::fields::{apply_fields, reflect_fields};

            #[reflect_remote($type)]
            #[derive(Clone $(, $equal)?)]
            #[reflect(opaque, Clone $(, $equal)?)]
            struct $rest;

            const NAMES: &[&str] = &[$(stringify!($name),)* "rest"];

            impl Typed for $type {
                fn type_info() -> &'static TypeInfo {
                    static INFO: NonGenericTypeInfoCell = NonGenericTypeInfoCell::new();
                    let fields = || [$(NamedField::new::<$shown>(stringify!($name)),)* NamedField::new::<$rest>("rest")];
                    INFO.get_or_set(|| TypeInfo::Struct(StructInfo::new::<Self>(&fields())))
                }
            }

            impl GetTypeRegistration for $type {
                fn get_type_registration() -> TypeRegistration {
                    let mut registration = TypeRegistration::of::<Self>();
                    registration.register_type_data::<ReflectFromPtr, Self>();
                    registration.register_type_data::<ReflectFromReflect, Self>();
                    registration.register_type_data::<ReflectComponent, Self>();
                    registration.register_type_data::<ReflectSerialize, Self>();
                    registration.register_type_data::<ReflectDeserialize, Self>();
                    $(registration.register_type_data::<$default, Self>();)?
                    registration
                }

                fn register_type_dependencies(registry: &mut TypeRegistry) {
                    registry.register::<$rest>();
                    $(registry.register::<$shown>();)*
                }
            }

            impl Struct for $type {
                fn field(&self, name: &str) -> Option<&dyn PartialReflect> {
                    let $it = self;
                    Some(match name {
                        $(stringify!($name) => reflect_fields!(@field as_wrapper, $shown, &$place $(, $wrapped)?) as &$shown,)*
                        "rest" => $rest::as_wrapper($it),
                        _ => return None,
                    })
                }

                fn field_mut(&mut self, name: &str) -> Option<&mut dyn PartialReflect> {
                    let $it = self;
                    Some(match name {
                        $(stringify!($name) => reflect_fields!(@field as_wrapper_mut, $shown, &mut $place $(, $wrapped)?),)*
                        "rest" => $rest::as_wrapper_mut($it),
                        _ => return None,
                    })
                }

                fn field_at(&self, index: usize) -> Option<&dyn PartialReflect> { self.field(NAMES.get(index)?) }
                fn field_at_mut(&mut self, index: usize) -> Option<&mut dyn PartialReflect> { self.field_mut(NAMES.get(index)?) }
                fn name_at(&self, index: usize) -> Option<&str> { NAMES.get(index).copied() }
                fn index_of_name(&self, name: &str) -> Option<usize> { NAMES.iter().position(|&own| own == name) }
                fn field_len(&self) -> usize { NAMES.len() }
                fn iter_fields(&self) -> FieldIter<'_> { FieldIter::new(self) }
            }

            impl PartialReflect for $type {
                fn try_apply(&mut self, value: &dyn PartialReflect) -> Result<(), ApplyError> { apply_fields(self, value) }
                fn reflect_clone(&self) -> Result<Box<dyn Reflect>, ReflectCloneError> { Ok(Box::new(Clone::clone(self))) }
                fn debug(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { std::fmt::Debug::fmt(self, f) }

                fn reflect_partial_eq(&self, value: &dyn PartialReflect) -> Option<bool> {
                    let Some(other) = Self::from_reflect(value) else { return Some(false) };
                    $rest::as_wrapper(self).reflect_partial_eq($rest::as_wrapper(&other))
                }

                fn get_represented_type_info(&self) -> Option<&'static TypeInfo> { Some(Self::type_info()) }
                fn reflect_ref(&self) -> ReflectRef<'_> { ReflectRef::Struct(self) }
                fn reflect_mut(&mut self) -> ReflectMut<'_> { ReflectMut::Struct(self) }
                fn reflect_owned(self: Box<Self>) -> ReflectOwned { ReflectOwned::Struct(self) }
                fn into_partial_reflect(self: Box<Self>) -> Box<dyn PartialReflect> { self }
                fn as_partial_reflect(&self) -> &dyn PartialReflect { self }
                fn as_partial_reflect_mut(&mut self) -> &mut dyn PartialReflect { self }
                fn try_into_reflect(self: Box<Self>) -> Result<Box<dyn Reflect>, Box<dyn PartialReflect>> { Ok(self) }
                fn try_as_reflect(&self) -> Option<&dyn Reflect> { Some(self) }
                fn try_as_reflect_mut(&mut self) -> Option<&mut dyn Reflect> { Some(self) }
            }

            impl Reflect for $type {
                fn set(&mut self, value: Box<dyn Reflect>) -> Result<(), Box<dyn Reflect>> { value.take().map(|new| *self = new) }
                fn into_any(self: Box<Self>) -> Box<dyn Any> { self }
                fn as_any(&self) -> &dyn Any { self }
                fn as_any_mut(&mut self) -> &mut dyn Any { self }
                fn into_reflect(self: Box<Self>) -> Box<dyn Reflect> { self }
                fn as_reflect(&self) -> &dyn Reflect { self }
                fn as_reflect_mut(&mut self) -> &mut dyn Reflect { self }
            }

            impl FromReflect for $type {
                fn from_reflect(value: &dyn PartialReflect) -> Option<Self> {
                    let rest = value.reflect_ref().as_struct().ok()?.field("rest")?;
                    let mut whole = $rest::from_reflect(rest)?.into_remote();
                    whole.try_apply(value).ok().map(|()| whole)
                }
            }
        };
    };
}
pub(crate) use reflect_fields;
