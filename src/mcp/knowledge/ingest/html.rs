//! A web page's content as Markdown.

use std::io;

use htmd::HtmlToMarkdown;
use htmd::element_handler::{Element, Handlers};
use htmd::node::Node;
use htmd::options::{NestingDepthLimit, Options};

use super::record::MAX_FIELD_BYTES;
use super::split::one_line;

const NOT_CONTENT: [&str; 10] =
    ["head", "script", "style", "noscript", "template", "nav", "svg", "iframe", "button", "select"];
const MAX_DEPTH: usize = 256;

pub struct Page {
    pub title: Option<String>,
    pub url: Option<String>,
    pub markdown: String,
}

pub fn read(html: &str) -> io::Result<Page> {
    let options = Options {
        nesting_depth_limit: NestingDepthLimit::Error(MAX_DEPTH),
        bare_pre_as_code_block: true,
        pad_table_cells: false,
        ..Options::default()
    };
    // An image's address can be a megabyte of base64.
    let image = |_: &dyn Handlers, image: &Element| Some(image.node.attr("alt")?.to_string().into());
    let builder = HtmlToMarkdown::builder().options(options).skip_tags(NOT_CONTENT.to_vec());
    let converter = builder.add_handler(vec!["img"], image).build();
    let tree = converter.html_to_tree(html)?;
    let (root, is) = (tree.root(), |node: &Node<'_>, tag: &str| node.tag_name() == Some(tag));

    let head = root.find(|node| is(node, "head"));
    let title = head.as_ref().and_then(|head| head.find(|node| is(node, "title"))?.first_child());
    let canonical =
        root.find(|node| is(node, "link") && node.attr("rel").is_some_and(|rel| rel.eq_ignore_ascii_case("canonical")));
    let content = root.find(|node| is(node, "main")).unwrap_or(root);
    Ok(Page {
        title: title.and_then(|title| one_line(&title.text()?)),
        url: canonical.and_then(|link| Some(link.attr("href")?.to_string())).filter(|url| url.len() <= MAX_FIELD_BYTES),
        // Escaped, `max_size` would be two words.
        markdown: converter.convert(&content)?.replace("\\_", "_"),
    })
}
