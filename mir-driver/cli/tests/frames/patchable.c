// Finds each patchable entry through its record, and checks where the nops lie.
#include <stdio.h>
#include <string.h>

#define PATCHABLE(...) __attribute__((noinline, patchable_function_entry(__VA_ARGS__)))

extern const char *__start___patchable_function_entries[], *__stop___patchable_function_entries[];
extern const char *__start_own_entries[];

#if defined __x86_64__
// Five after the entry are one instruction. The mark is `endbr64`.
static const char nop[] = {0x90}, five_nops[] = {0x0f, 0x1f, 0x44, 0, 0};
enum { MARK = 4, GLOBAL_ENTRY = 0 };
#elif defined __aarch64__
static const unsigned nop[] = {0xd503201f}, five_nops[5] = {[0 ... 4] = 0xd503201f};
enum { MARK = 4, GLOBAL_ENTRY = 0 };
#else
static const unsigned nop[] = {0x60000000}, five_nops[5] = {[0 ... 4] = 0x60000000};
enum { MARK = 0, GLOBAL_ENTRY = 8 };
#endif

static volatile int step = 1;
PATCHABLE(5) int after(int number) { return number + step; }
PATCHABLE(7, 2) int around(int number) { return after(number) + step; }
PATCHABLE(0) int without(int number) { return around(number) + step; }
PATCHABLE(1, 1, "own_entries") int before(int number) { return without(number) + step; }

#define CHECK(condition) if (!(condition)) puts(#condition)

int main(void) {
  const char *volatile entries[] = {(char *)after, (char *)around, (char *)before};
  const char **records = __start___patchable_function_entries;
  CHECK(__stop___patchable_function_entries - records == 2);
  CHECK(records[0] == entries[0] + MARK);
  CHECK(records[1] == entries[1] - 2 * sizeof nop);
  CHECK(__start_own_entries[0] == entries[2] - sizeof nop);
  CHECK(!memcmp(entries[0] + MARK + GLOBAL_ENTRY, five_nops, sizeof five_nops));
  CHECK(!memcmp(entries[1] + MARK + GLOBAL_ENTRY, five_nops, sizeof five_nops));
  CHECK(!memcmp(records[1], nop, sizeof nop) && !memcmp(records[1] + sizeof nop, nop, sizeof nop));
  CHECK(!memcmp(__start_own_entries[0], nop, sizeof nop));
  printf("%d\n", before(0));
}
