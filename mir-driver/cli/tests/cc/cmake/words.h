#ifdef __cplusplus
extern "C" {
#endif

/* Calls `visit` with each word of `text`, and returns how many words this thread has seen. */
int each_word(const char *text, void (*visit)(const char *word, void *context), void *context);

#ifdef __cplusplus
}
#endif
