//! The pages of the manual. These modules hold only text, and the [crate page](crate) says what each is about.

#[allow(unused_imports, clippy::wildcard_imports, reason = "the pages link to these")]
use crate::*;

/// The pages name each other as files. Of two definitions of a link the first counts, so `manual_links.md` turns those into modules.
macro_rules! pages {
    ($folder:literal: $($(#[$gate:meta])? $page:ident),* $(,)?) => {$(
        $(#[$gate])?
        #[doc = include_str!("manual_links.md")]
        #[doc = include_str!(concat!($folder, stringify!($page), ".md"))]
        pub mod $page {}
    )*};
}

pages! {
    "../docs/":
    tutorial,
    maps,
    requests,
    agents,
    jobs,
    queries,
    crowds,
    steering,
    groups,
    tactics,
    platformers,
    voxels,
    #[cfg(any(not(doctest), all(feature = "tiled", feature = "ldtk")))]
    editors,
    saving,
    multiplayer,
    #[cfg(any(not(doctest), feature = "debug"))]
    debugging,
    performance,
    limits,
    migrating,
}

/// A short start for each kind of game.
pub mod recipes {
    pages! { "../docs/recipes/": colony, rts, horde, tower_defense, tactics, roguelike, platformer, ground_3d, streamed_worlds }
}
