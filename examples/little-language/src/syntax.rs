//! Reads the language's S-expressions.

/// Lowering recurses, so the nesting is bounded.
const MAX_DEPTH: usize = 200;

pub(crate) enum Expression<'a> {
    Word(&'a str),
    List(Vec<Expression<'a>>),
}

pub(crate) fn parse(source: &str) -> Result<Vec<Expression<'_>>, String> {
    // The list being read, and the unfinished lists around it.
    let mut list = Vec::new();
    let mut around = Vec::new();
    for piece in source.trim_start_matches('\u{feff}').split_inclusive(['(', ')']) {
        list.extend(piece.trim_end_matches(['(', ')']).split_whitespace().map(Expression::Word));
        match piece.chars().last() {
            Some('(') if around.len() == MAX_DEPTH => return Err("lists are nested too deeply".into()),
            Some('(') => around.push(std::mem::take(&mut list)),
            Some(')') => {
                let inner = std::mem::replace(&mut list, around.pop().ok_or("a `)` closes nothing")?);
                list.push(Expression::List(inner));
            }
            _ => {}
        }
    }
    if around.is_empty() { Ok(list) } else { Err("a `(` is not closed".into()) }
}
