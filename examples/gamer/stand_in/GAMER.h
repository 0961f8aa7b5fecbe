// Stands in for GAMER's header, so that the adapter is compiled and run without GAMER. It has only
// the names that the adapter uses, and takes the same configuration macros.
#pragma once

#define GRAVITY
#define HYDRO 1
#define ELBDM 3
#define ELBDM_HYBRID 2
#define ERROR_INFO __FILE__, __LINE__, __func__

#ifdef FLOAT8
using real = double;
#else
using real = float;
#endif

#ifndef PATCH_SIZE
#define PATCH_SIZE 8
#endif

constexpr int PS1 = PATCH_SIZE, POT_GHOST_SIZE = 5, GRA_GHOST_SIZE = 2;
constexpr int RHO_NXT = PS1 + 8, POT_NXT = PS1 / 2 + 8, GRA_NXT = PS1 + 4, USG_NXT_G = PS1 + 2;
constexpr int GRA_NIN = MODEL == HYDRO ? 5 : 2;
constexpr int DENS = 0, MOMX = 1, ENGY = 4, PHAS = 1;
constexpr char DE_UPDATED_BY_DUAL = 'd', DE_UPDATED_BY_ETOT_GRA = 'g';

using IntScheme_t = int;
using OptExtPot_t = int;
using OptExtAcc_t = int;
using ExtPot_t = real (*)();
using ExtAcc_t = void (*)(real[], double, double, double, double, const double[]);

inline int OMP_NTHREAD = 1, POT_GPU_NPGROUP = 1;
inline ExtPot_t CPUExtPot_Ptr;
inline ExtAcc_t CPUExtAcc_Ptr;
inline double ExtAcc_AuxArray[1], ExtPot_AuxArray_Flt[1];
inline int ExtPot_AuxArray_Int[1];
inline real* h_ExtPotTable;
inline void** h_ExtPotGenePtr;

void Aux_Error(const char* file, int line, const char* function, const char* format, ...);

void CPU_PoissonGravitySolver(const real[][RHO_NXT][RHO_NXT][RHO_NXT],
                              const real[][POT_NXT][POT_NXT][POT_NXT],
                              real[][GRA_NXT][GRA_NXT][GRA_NXT], real[][GRA_NIN][PS1][PS1][PS1],
                              const double[][3], const real[][USG_NXT_G][USG_NXT_G][USG_NXT_G],
                              const real[][GRA_NIN - 1][PS1][PS1][PS1], char[][PS1][PS1][PS1],
                              const real[][PS1][PS1][PS1], int, real, real, int, int, real, int,
                              int, int, real, real, IntScheme_t, bool, real, real, bool, bool, bool,
                              OptExtPot_t, OptExtAcc_t, double, double, real, bool);
