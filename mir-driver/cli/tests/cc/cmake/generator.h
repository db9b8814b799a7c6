#ifdef __cplusplus
extern "C"
#endif
const char *word_for(unsigned number);
