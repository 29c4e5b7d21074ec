//! What the tests need of a Markdown page.

use std::fs;
use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use runner::root;

#[derive(Default)]
pub(crate) struct Page {
    pub(crate) path: PathBuf,
    /// Each fenced block's language and text.
    pub(crate) blocks: Vec<(String, String)>,
    /// Where its links and pictures lead.
    pub(crate) links: Vec<String>,
    /// The anchor of each heading, as GitHub makes it.
    pub(crate) anchors: Vec<String>,
}

impl Page {
    pub(crate) fn all() -> Vec<Self> {
        let files = |folder| root().join(folder).read_dir().unwrap().map(|it| it.unwrap().path());
        let files = ["", "docs", "docs/jobs", "samples"].into_iter().flat_map(files);
        files
            .filter(|path| path.extension().is_some_and(|end| end == "md"))
            .map(Self::read)
            .collect()
    }

    pub(crate) fn read(path: PathBuf) -> Self {
        let markdown = fs::read_to_string(&path).unwrap();
        let (mut page, mut text, mut language) =
            (Self { path, ..Self::default() }, String::new(), String::new());
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    language = info.into_string();
                    text.clear();
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Text(more) | Event::Code(more) => text += &more,
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                Event::End(TagEnd::Heading(_)) => {
                    let words =
                        text.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                    page.anchors.push(words.to_lowercase().replace(' ', "-"));
                }
                _ => {}
            }
        }
        page
    }
}
