use proc_macro::TokenStream;

/// The number of its words.
#[proc_macro]
pub fn count(words: TokenStream) -> TokenStream {
    words.into_iter().count().to_string().parse().unwrap()
}
