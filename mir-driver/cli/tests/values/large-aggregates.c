// Checks the functions of `large-aggregates.ll`.
#include "../programs/check.h"

struct Record { int32_t first; int16_t array[2000]; struct { int8_t small; int64_t last; } pair; };
void swap(char *, char *), constants(struct Record *, char *);
int64_t members(struct Record *, int16_t *);

int main(void) {
  static char a[1026], b[1026];
  for (int at = 0; at < 1026; at++) a[at] = at, b[at] = 3 * at + 1;
  swap(a, b);
  for (int at = 0; at < 1025; at++) CHECK(b[at] == (char)at && a[at] == (char)(3 * at + 1));
  CHECK(a[1025] == (char)1025 && b[1025] == (char)3076);

  static struct Record record = {.first = 1, .pair = {2, 1234567890123}};
  static int16_t array[2000];
  for (int at = 0; at < 2000; at++) record.array[at] = at;
  CHECK(members(&record, array) == 1234567890123 && record.first == 0 && record.pair.last == 0);
  for (int at = 0; at < 2000; at++) CHECK(array[at] == at && record.array[at] == 0);

  memset(&record, -1, sizeof record);
  constants(&record, a);
  CHECK(record.first == 7 && record.pair.small == 1 && record.pair.last == 2 && a[1025] == (char)1025);
  for (int at = 0; at < 2000; at++) CHECK(record.array[at] == 0);
  for (int at = 0; at < 1025; at++) CHECK(a[at] == 'a' + at % 5);
  puts("ok");
}
