#include "src/simulation.hpp"
