//! Reads the language's S-expressions.

/// Lowering recurses, so the nesting is bounded.
const MAX_DEPTH: usize = 200;

pub(crate) enum Expression<'a> {
    Word(&'a str),
    /// Its parts, and the line on which it starts.
    List(Vec<Expression<'a>>, u32),
}

pub(crate) fn parse(source: &str) -> Result<Vec<Expression<'_>>, String> {
    // The list being read, and the unfinished lists around it, each with the line of the list in it.
    let mut list = Vec::new();
    let mut around = Vec::new();
    let mut line = 1;
    for piece in source.trim_start_matches('\u{feff}').split_inclusive(['(', ')']) {
        list.extend(piece.trim_end_matches(['(', ')']).split_whitespace().map(Expression::Word));
        line += piece.matches('\n').count() as u32;
        match piece.chars().last() {
            Some('(') if around.len() == MAX_DEPTH => return Err("lists are nested too deeply".into()),
            Some('(') => around.push((std::mem::take(&mut list), line)),
            Some(')') => {
                let (outer, first_line) = around.pop().ok_or("a `)` closes nothing")?;
                let inner = std::mem::replace(&mut list, outer);
                list.push(Expression::List(inner, first_line));
            }
            _ => {}
        }
    }
    if around.is_empty() { Ok(list) } else { Err("a `(` is not closed".into()) }
}
