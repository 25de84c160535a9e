//! Line icons on a grid of 16.

use maud::{Markup, Render, html};

#[derive(Clone, Copy)]
pub(super) enum Icon {
    Alert,
    Archive,
    Chat,
    Check,
    Clock,
    Commit,
    Cross,
    Dash,
    Diff,
    Edit,
    File,
    Folder,
    Fork,
    Keys,
    Pause,
    Play,
    Plus,
    Repeat,
    Search,
    Send,
    Spinner,
    Stop,
    Target,
    Trash,
    Undo,
}

impl Render for Icon {
    fn render(&self) -> Markup {
        let path = match self {
            Self::Alert => "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
            Self::Archive => "M2 3h12v3H2zM3 6v7h10V6M6.5 9h3",
            Self::Chat => "M2.5 3h11v8H7l-3 2.5V11H2.5z",
            Self::Check => "M3 8.5l3.5 3.5L13 4.5",
            Self::Clock => "M8 2a6 6 0 100 12A6 6 0 008 2M8 5v3l2 1.5",
            Self::Commit => "M8 5.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5M1.5 8h4M10.5 8h4",
            Self::Cross => "M4 4l8 8M12 4l-8 8",
            Self::Dash => "M4 8h8",
            Self::Diff => "M8 2.5v7M4.5 6h7M4.5 13h7",
            Self::Edit => "M11 2.5L13.5 5l-8 8-3 .5.5-3z",
            Self::File => "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
            Self::Folder => "M2 3.5h4L7.5 5H14v7.5H2z",
            Self::Fork => "M8 14V9L4 5.5V2M8 9l4-3.5V2",
            Self::Keys => "M1.5 4h13v8h-13zM4.5 6.7h.1M8 6.7h.1M11.5 6.7h.1M5.5 9.5h5",
            Self::Pause => "M5.5 3.5v9M10.5 3.5v9",
            Self::Play => "M4.5 3l8.5 5-8.5 5z",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Repeat => "M13 8a5 5 0 11-1.5-3.6L13 6M13 2.5V6H9.5",
            Self::Search => "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9M10.5 10.5l3 3",
            Self::Send => "M8 13V3M3.5 7.5L8 3l4.5 4.5",
            Self::Spinner => "M13.5 8A5.5 5.5 0 118 2.5",
            Self::Stop => "M4 4h8v8H4z",
            Self::Target => "M8 2a6 6 0 100 12A6 6 0 008 2M8 6a2 2 0 100 4 2 2 0 000-4",
            Self::Trash => "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9",
            Self::Undo => "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 010 7H6",
        };
        html! { svg.icon.spins[matches!(self, Self::Spinner)] viewBox="0 0 16 16" aria-hidden="true" { path d=(path) {} } }
    }
}
