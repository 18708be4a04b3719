#include "scheduler/settings.hpp"
