use std::collections::HashSet;

use runner::root;

use crate::page::Page;

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_every_page_and_picture_has_one() {
    let (pages, mut broken, mut reached) = (Page::all(), Vec::new(), HashSet::new());
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.path.clone()
            } else {
                page.path.parent().unwrap().join(file)
            };
            let has_anchor =
                |path| anchor.is_empty() || Page::read(path).anchors.iter().any(|it| it == anchor);
            match target.canonicalize() {
                Ok(target) if has_anchor(target.clone()) => _ = reached.insert(target),
                _ => broken.push(format!("{}: {link}", page.path.display())),
            }
        }
    }
    let pictures = root().join("docs/pictures").read_dir().unwrap().map(|it| it.unwrap().path());
    for path in pages.into_iter().map(|page| page.path).chain(pictures) {
        if path != root().join("README.md") && !reached.contains(&path.canonicalize().unwrap()) {
            broken.push(format!("nothing links to {}", path.display()));
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}
