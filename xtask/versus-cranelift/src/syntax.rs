//! The language's text: s-expressions.

#[derive(Clone, Debug)]
pub enum Expression {
    Word(String),
    Text(String),
    List(Vec<Expression>),
}

pub fn parse(text: &str) -> Vec<Expression> {
    let (mut open_lists, mut letters) = (vec![Vec::new()], text.chars().peekable());
    while let Some(letter) = letters.next() {
        let item = match letter {
            '(' => {
                open_lists.push(Vec::new());
                continue;
            }
            ')' => Expression::List(open_lists.pop().expect("a list is open")),
            '"' => Expression::Text(letters.by_ref().take_while(|&letter| letter != '"').collect()),
            _ if letter.is_whitespace() => continue,
            _ => {
                let rest =
                    std::iter::from_fn(|| letters.next_if(|next| !next.is_whitespace() && !"()".contains(*next)));
                Expression::Word([letter].into_iter().chain(rest).collect())
            }
        };
        open_lists.last_mut().expect("the parentheses are balanced").push(item);
    }
    open_lists.remove(0)
}
