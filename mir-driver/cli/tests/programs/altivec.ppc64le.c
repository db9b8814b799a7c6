// The instructions behind <altivec.h>, on seeded operands.
#include <altivec.h>
#include "samples.h"

typedef vector unsigned char Bytes;
typedef vector int Words;
typedef vector float Singles;
typedef vector double Doubles;
typedef vector unsigned __int128 Quadword;

// Equal operands, and operands that differ in one byte, make the predicates hold.
static void alike(void *to, unsigned size) {
  sample(to, size);
  if (next() % 4) memcpy((char *)to + 16, to, 16);
  if (next() % 2) ((char *)to)[next() % 16]++;
  if (next() % 4 == 0) memset((char *)to + 16, next() % 2 * 0x80, 16);
}

static _Alignas(16) unsigned char memory[64];
static void with_memory(void *to, unsigned size) {
  absorb(memory, sizeof memory);
  sample(memory, sizeof memory);
  sample(to, size);
}

#define ONE(name) CHECK(Words, __builtin_altivec_##name(a))
#define TWO(name) CHECK(Words, __builtin_altivec_##name(a, b))
#define THREE(name) CHECK(Words, __builtin_altivec_##name(a, b, c))
#define SINGLES(call) CHECK_WITH(floats, Singles, call)
#define DOUBLES(call) CHECK_WITH(doubles, Doubles, call)
#define ASK(T, name) CHECK_WITH(alike, T, name(0, a, b) | name(1, a, b) << 1 | name(2, a, b) << 2 | name(3, a, b) << 3)
#define PREDICATE(name) ASK(Words, __builtin_altivec_##name##_p)
#define AT (b[0] & 31)
#define MEMORY(access) CHECK_WITH(with_memory, Words, access)

static void integers(void) {
  TWO(vaddcuw) TWO(vsubcuw) TWO(vaddsbs) TWO(vadduhs) TWO(vsubsws) TWO(vsububs) TWO(vavgsb) TWO(vavgsh) TWO(vavgsw)
  TWO(vavgub) TWO(vavguh) TWO(vavguw) TWO(vmaxsb) TWO(vmaxud) TWO(vminuh) TWO(vminsw) TWO(vmulesb) TWO(vmulesh)
  TWO(vmulesw) TWO(vmuleub) TWO(vmuleuh) TWO(vmuleuw) TWO(vmulosb) TWO(vmulosh) TWO(vmulosw) TWO(vmuloub) TWO(vmulouh)
  TWO(vmulouw) TWO(vsumsws) TWO(vsum2sws) TWO(vsum4sbs) TWO(vsum4shs) TWO(vsum4ubs) TWO(vpkshss) TWO(vpkswss)
  TWO(vpksdss) TWO(vpkshus) TWO(vpkswus) TWO(vpksdus) TWO(vpkuhus) TWO(vpkuwus) TWO(vpkudus) TWO(vpkpx) TWO(vslo)
  TWO(vsro) TWO(vbpermq) TWO(vrlb) TWO(vrld) TWO(vsrah) TWO(vcmpequb) TWO(vcmpgtsd) TWO(vcmpgtuw) TWO(crypto_vpmsumb)
  TWO(crypto_vpmsumh) TWO(crypto_vpmsumw) TWO(crypto_vpmsumd) TWO(crypto_vcipher) TWO(crypto_vcipherlast)
  TWO(crypto_vncipher) TWO(crypto_vncipherlast)
  THREE(vperm_4si) CHECK(Words, vec_sel(a, b, (vector unsigned)c)) THREE(vmhaddshs) THREE(vmhraddshs) CHECK(vector short, vec_mladd(a, b, c)) THREE(vmsummbm) THREE(vmsumshm)
  THREE(vmsumshs) THREE(vmsumubm) THREE(vmsumuhm) THREE(vmsumuhs) THREE(crypto_vpermxor) THREE(crypto_vpermxor_be)
  ONE(vupkhsb) ONE(vupklsh) ONE(vupkhsw) ONE(vupkhpx) ONE(vupklpx) ONE(vgbbd) ONE(crypto_vsbox)
  PREDICATE(vcmpequb) PREDICATE(vcmpequh) PREDICATE(vcmpequw) PREDICATE(vcmpequd) PREDICATE(vcmpgtub)
  PREDICATE(vcmpgtuh) PREDICATE(vcmpgtuw) PREDICATE(vcmpgtud) PREDICATE(vcmpgtsb) PREDICATE(vcmpgtsh)
  PREDICATE(vcmpgtsw) PREDICATE(vcmpgtsd)
  CHECK(Bytes, vec_sll(a, vec_splat(b, 0))) CHECK(Bytes, vec_srl(a, vec_splat(b, 0)))
  CHECK(Words, __builtin_altivec_crypto_vshasigmaw(a, 1, 6)) CHECK(Words, __builtin_altivec_crypto_vshasigmad(a, 0, 9))
  CHECK(Quadword, vec_addc(a, b)) CHECK(Quadword, vec_adde(a, b, c)) CHECK(Quadword, vec_addec(a, b, c))
  CHECK(Quadword, vec_subc(a, b)) CHECK(Quadword, vec_sube(a, b, c)) CHECK(Quadword, vec_subec(a, b, c))
}

static void fractions(void) {
  SINGLES(vec_max(a, b)) SINGLES(vec_vminfp(a, b)) SINGLES(vec_vmaddfp(a, b, c)) SINGLES(vec_vnmsubfp(a, b, c))
  SINGLES(vec_cmpb(a, b)) SINGLES(vec_cmpge(a, b)) SINGLES(vec_re(a)) SINGLES(vec_rsqrte(a * a)) SINGLES(vec_expte(a))
  SINGLES(vec_loge(a * a)) SINGLES(vec_round(a)) SINGLES(vec_vrfim(a)) SINGLES(vec_cts(a, 3)) SINGLES(vec_ctu(a, 1))
  SINGLES(vec_doublee(a)) DOUBLES(vec_float2(a, b)) DOUBLES(vec_signed2(a, b)) DOUBLES(vec_re(a)) DOUBLES(vec_min(a, b))
  SINGLES(vec_nmsub(a, b, c)) CHECK(Words, vec_ctf(a, 5)) CHECK(Words, vec_doubleo(a)) CHECK(Words, vec_eqv(a, b))
  ASK(Singles, __builtin_altivec_vcmpbfp_p) ASK(Singles, __builtin_altivec_vcmpgtfp_p)
  ASK(Singles, __builtin_vsx_xvcmpeqsp_p) ASK(Doubles, __builtin_vsx_xvcmpgedp_p)
}

static void accesses(void) {
  MEMORY(vec_ld(AT, memory)) MEMORY(vec_ldl(AT, memory)) MEMORY(vec_vsx_ld(AT, memory)) MEMORY(vec_xl_be(AT, (int *)memory))
  MEMORY(vec_lde(AT & 16, (int *)memory)[0]) MEMORY(vec_lde(3, memory)[3]) MEMORY(vec_xl_be(AT, (double *)memory))
  MEMORY(__builtin_altivec_lvsl(AT, memory)) MEMORY(__builtin_altivec_lvsr(AT, memory))
  MEMORY((vec_st(a, AT, (int *)memory), memory[17])) MEMORY((vec_ste(a, AT, (int *)memory), memory[5]))
  MEMORY((vec_ste((Bytes)a, AT, memory), memory[1])) MEMORY((vec_vsx_st(a, AT, (int *)memory), memory[20]))
  MEMORY((vec_xst_be(a, AT, (int *)memory), vec_dst(memory, 0, 1), memory[20]))
}

static void version_3(void) {
  TWO(vabsdub) TWO(vabsduh) TWO(vabsduw) TWO(vrlwnm) TWO(vrldnm) TWO(vcmpneb) TWO(vcmpnezh) TWO(vslv) TWO(vsrv)
  TWO(vbpermd)
  ONE(vprtybw) ONE(vprtybd) ONE(vextsb2w) ONE(vextsh2d) ONE(vextsw2d) ONE(vclzlsbb) ONE(vctzlsbb)
  PREDICATE(vcmpneb) PREDICATE(vcmpnew)
  MEMORY(__builtin_vsx_lxvl(memory, (long)AT << 56)) MEMORY((__builtin_vsx_stxvl(a, memory, (long)AT << 56), memory[9]))
}

int main(void) {
  integers();
  fractions();
  accesses();
  version_3();
}
