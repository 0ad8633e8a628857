// What every program starts with.

#include "engine/vectors.cl"
#include "engine/bytes.cl"
#include "engine/maths.cl"
#include "engine/frames.cl"
