/* The rules of game/colony in plain C, on dense arrays and one thread. rules.py checks that they agree. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { WORKER, SOLDIER, SPITTER };
enum { CELLS = 240, LAND_CELLS = 320, MOST = 1 << 16, MOST_IDS = 1 << 20 };
enum { BUCKET = 2, BUCKETS = CELLS / BUCKET }; /* the grid that ants are sorted into, and its metres a cell */
static const double LAND_SIZE = 640, FIELD = 100, NESTS[2][3] = {{-52, 0, 18}, {52, 0, -18}}, TAU = 2 * M_PI;
static const struct { double health, speed, sight, reach, damage, reload; } CASTES[] = {
    {6, 5.5, 0.9, 0.9, 0.5, 1}, {20, 5, 4, 1.1, 2, 0.6}, {8, 4.5, 8, 8, 2.5, 2}};

typedef struct {
    double position[3], velocity[3], rotation[4], health, heading, scent, cooldown;
    int64_t id, team, caste, crumbs, target;
} Ant;
typedef struct { double position[3], velocity[3], damage; int64_t target; } Acid;
typedef struct { double position[3], scale; int64_t id, crumbs; } Pile;
typedef struct {
    Ant *ants;
    Acid *acids;
    Pile *piles;
    float (*scent)[CELLS][CELLS];
    const float *heights;
    int64_t ant_count, acid_count, pile_count, last_id, most_ants, nest_ids[2], living[2], crumbs[2], losses[2];
} Game;

static int index_of[MOST_IDS]; /* an ant's index plus 1, by its id */
static struct { double position[3]; int index, team; } sorted[MOST];
static int starts[BUCKETS * BUCKETS + 2], bucket_of[MOST];

static uint64_t mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}
static uint64_t seeded(uint64_t key, int64_t id) { return mix(key + id * 0x9E3779B97F4A7C15); }
static uint64_t next_bits(uint64_t *state) { return mix(*state += 0x9E3779B97F4A7C15) >> 1; }
static double uniform(uint64_t *state, double low, double high) {
    return low + (high - low) * ((next_bits(state) >> 10) * 0x1p-53);
}

static double squared_distance(const double *a, const double *b) {
    double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
    return x * x + y * y + z * z;
}
static double heading_to(const double *here, const double *there) { return atan2(here[0] - there[0], here[2] - there[2]); }
static int cell(double coordinate) { return (int)(coordinate + CELLS / 2); }
static double in_land_cells(double coordinate) { return (coordinate + LAND_SIZE / 2) * (LAND_CELLS / LAND_SIZE); }

static double height(const Game *game, double x, double z) {
    x = in_land_cells(x), z = in_land_cells(z);
    int column = (int)x, row = (int)z;
    const float *near = game->heights + row * (LAND_CELLS + 1) + column, *far = near + LAND_CELLS + 1;
    x -= column, z -= row;
    if (x + z <= 1) return near[0] + ((double)near[1] - near[0]) * x + ((double)far[0] - near[0]) * z;
    return far[1] + ((double)far[0] - far[1]) * (1 - x) + ((double)near[1] - far[1]) * (1 - z);
}

/* The ground is flat between the edges of its triangles, so it is enough to look where the line crosses one. */
static int is_clear(const Game *game, const double *a, const double *b) {
    double ax = in_land_cells(a[0]), az = in_land_cells(a[2]), bx = in_land_cells(b[0]), bz = in_land_cells(b[2]);
    double from[3] = {ax, az, ax + az}, to[3] = {bx, bz, bx + bz};
    for (int k = 0; k < 3; k++)
        for (double edge = ceil(fmin(from[k], to[k])); edge < fmax(from[k], to[k]); edge++) {
            double t = (edge - from[k]) / (to[k] - from[k]);
            if (a[1] + 0.5 + (b[1] - a[1]) * t < height(game, a[0] + (b[0] - a[0]) * t, a[2] + (b[2] - a[2]) * t)) return 0;
        }
    return 1;
}

static void sort_ants(const Game *game) {
    memset(starts, 0, sizeof starts);
    for (int i = 0; i < game->ant_count; i++) {
        const double *position = game->ants[i].position;
        bucket_of[i] = cell(position[0]) / BUCKET * BUCKETS + cell(position[2]) / BUCKET;
        starts[bucket_of[i] + 2]++;
    }
    for (int b = 0; b <= BUCKETS * BUCKETS; b++) starts[b + 1] += starts[b];
    for (int i = 0; i < game->ant_count; i++) {
        int place = starts[bucket_of[i] + 1]++;
        memcpy(sorted[place].position, game->ants[i].position, sizeof sorted->position);
        sorted[place].index = i;
        sorted[place].team = game->ants[i].team;
    }
}

/* The nearest ant that is not of this team, or with a team of -1, the nearest worker with empty jaws. */
static inline Ant *nearest_ant(const Game *game, const double *point, double radius, int team) {
    double least = radius * radius;
    Ant *best = NULL;
    int first_z = cell(point[2] - radius) / BUCKET, last_z = cell(point[2] + radius) / BUCKET;
    for (int x = cell(point[0] - radius) / BUCKET; x <= cell(point[0] + radius) / BUCKET; x++)
        for (int j = starts[x * BUCKETS + first_z]; j < starts[x * BUCKETS + last_z + 1]; j++) {
            if (sorted[j].team == team) continue;
            double distance = squared_distance(sorted[j].position, point);
            Ant *ant = game->ants + sorted[j].index;
            if (distance > least || (distance == least && best && best < ant)) continue;
            if (team < 0 && (ant->caste != WORKER || ant->crumbs)) continue;
            least = distance, best = ant;
        }
    return best;
}

static Ant *living(const Game *game, int64_t id) { return index_of[id] ? game->ants + index_of[id] - 1 : NULL; }

static double turn_to_scent(const Game *game, const Ant *ant) {
    static const double turns[] = {0, -0.55, 0.55};
    double best = 0, strongest = 0.02;
    for (int k = 0; k < 3; k++) {
        double heading = ant->heading + turns[k];
        double scent = game->scent[ant->team][cell(ant->position[0] - sin(heading) * 3)][cell(ant->position[2] - cos(heading) * 3)];
        if (scent > strongest) best = turns[k], strongest = scent;
    }
    return best;
}

static const Pile *pile_in_sight(const Game *game, const double *here) {
    const Pile *best = NULL;
    double least = 49;
    for (const Pile *pile = game->piles; pile < game->piles + game->pile_count; pile++) {
        double distance = squared_distance(pile->position, here);
        if (distance <= least) least = distance, best = pile;
    }
    return best;
}

static void steer(const Game *game, Ant *ant, uint64_t random) {
    const double *here = ant->position;
    const Ant *foe = living(game, ant->target);
    const Pile *pile;
    double speed = CASTES[ant->caste].speed;
    if (foe) {
        ant->heading = heading_to(here, foe->position);
        if (sqrt(squared_distance(here, foe->position)) < CASTES[ant->caste].reach) speed = 0;
    } else if (ant->crumbs || sqrt(here[0] * here[0] + here[2] * here[2]) > FIELD) {
        ant->heading = heading_to(here, NESTS[ant->team]);
        ant->heading += turn_to_scent(game, ant);
    } else if (ant->caste == WORKER && (pile = pile_in_sight(game, here)))
        ant->heading = heading_to(here, pile->position);
    else if (ant->caste != WORKER && uniform(&random, 0, 1) < 0.03)
        ant->heading = heading_to(here, NESTS[1 - ant->team]);
    else
        ant->heading += turn_to_scent(game, ant) * 0.6;
    ant->heading += uniform(&random, -0.35, 0.35);
    ant->velocity[0] = -sin(ant->heading) * speed, ant->velocity[2] = -cos(ant->heading) * speed;
    ant->rotation[1] = sin(ant->heading / 2), ant->rotation[3] = cos(ant->heading / 2);
}

/* The dead keep their places until the tick ends, with a health of minus infinity. Returns their count. */
static int fight(Game *game, double dt) {
    static struct { Ant *victim; double damage; } bites[MOST];
    static Ant *dead[MOST];
    int bite_count = 0, dead_count = 0;
    for (Ant *ant = game->ants; ant < game->ants + game->ant_count; ant++) {
        Ant *foe;
        ant->cooldown -= dt;
        if (ant->health <= 0) {
            game->living[ant->team]--, game->losses[ant->team]++;
            dead[dead_count++] = ant;
        } else if (ant->target && ant->cooldown <= 0 && (foe = living(game, ant->target))) {
            if (sqrt(squared_distance(ant->position, foe->position)) > CASTES[ant->caste].reach) continue;
            ant->cooldown = CASTES[ant->caste].reload;
            if (ant->caste != SPITTER) {
                bites[bite_count].victim = foe, bites[bite_count++].damage = CASTES[ant->caste].damage;
                continue;
            }
            Acid *acid = game->acids + game->acid_count++;
            for (int k = 0; k < 3; k++) {
                acid->position[k] = ant->position[k];
                acid->velocity[k] = (foe->position[k] - ant->position[k]) / 0.7;
            }
            acid->position[1] += 0.5, acid->velocity[1] += 20 * 0.7 / 2;
            acid->target = ant->target, acid->damage = CASTES[SPITTER].damage;
            game->last_id++;
        }
    }
    for (int k = 0; k < bite_count; k++) bites[k].victim->health -= bites[k].damage;
    for (int k = 0; k < dead_count; k++) dead[k]->health = -INFINITY, index_of[dead[k]->id] = 0;
    return dead_count;
}

static void fly(Game *game, double dt) {
    Acid *kept = game->acids;
    for (Acid *acid = game->acids; acid < game->acids + game->acid_count; acid++) {
        acid->velocity[1] -= 20 * dt;
        for (int k = 0; k < 3; k++) acid->position[k] += acid->velocity[k] * dt;
        if (acid->position[1] >= height(game, acid->position[0], acid->position[2])) {
            *kept++ = *acid;
            continue;
        }
        Ant *foe = living(game, acid->target);
        if (foe && sqrt(squared_distance(acid->position, foe->position)) < 2.5) foe->health -= acid->damage;
    }
    game->acid_count = kept - game->acids;
}

static void hand_out(Game *game, uint64_t key) {
    Ant *takers[64];
    for (int p = 0; p < game->pile_count; p++) {
        Pile *pile = game->piles + p;
        pile->scale = 0.6 + sqrt(pile->crumbs) / 14;
        takers[p] = nearest_ant(game, pile->position, pile->scale + 1, -1);
        if (!takers[p] || --pile->crumbs) continue;
        uint64_t random = seeded(key, pile->id);
        double heading = uniform(&random, 0, TAU), distance = uniform(&random, 0, FIELD * 0.9);
        double x = -sin(heading) * distance, z = -cos(heading) * distance;
        *pile = (Pile){{x, height(game, x, z), z}, 1, ++game->last_id, 1200};
    }
    for (int p = 0; p < game->pile_count; p++)
        if (takers[p]) takers[p]->crumbs++;
}

static void walk(Game *game, Ant *ant, double dt) {
    double *here = ant->position;
    here[0] += ant->velocity[0] * dt, here[2] += ant->velocity[2] * dt;
    here[1] = height(game, here[0], here[2]);
    if (ant->scent > 0.02) {
        game->scent[ant->team][cell(here[0])][cell(here[2])] += ant->scent * dt;
        ant->scent *= 1 - 0.12 * dt;
    }
}

static void carry(Game *game, Ant *ant) {
    if (!ant->scent) ant->scent = 1;
    double x = ant->position[0] - NESTS[ant->team][0], z = ant->position[2] - NESTS[ant->team][2];
    if (sqrt(x * x + z * z) >= 5) return;
    game->crumbs[ant->team] += ant->crumbs;
    ant->crumbs = 0, ant->scent = 0, ant->heading += M_PI;
}

static void hatch(Game *game, int team, uint64_t random) {
    const double *nest = NESTS[team];
    for (int egg = 0; egg < 4 && game->living[team] < game->most_ants && game->crumbs[team] >= 3; egg++) {
        int draw = next_bits(&random) % 15, caste = draw < 12 ? WORKER : draw < 14 ? SOLDIER : SPITTER;
        game->ants[game->ant_count++] = (Ant){
            .position = {nest[0], height(game, nest[0], nest[2]), nest[2]}, .rotation = {0, 0, 0, 1},
            .health = CASTES[caste].health, .heading = uniform(&random, 0, TAU),
            .id = ++game->last_id, .team = team, .caste = caste};
        index_of[game->last_id] = game->ant_count;
        game->living[team]++, game->crumbs[team] -= 3;
    }
}

/* Fill each hole with the last ant. The order of the ants decides only ties and the ids of shots. */
static void bury(Game *game) {
    for (int i = game->ant_count - 1; i >= 0; i--)
        if (game->ants[i].health <= -INFINITY) {
            game->ants[i] = game->ants[--game->ant_count];
            if (i < game->ant_count) index_of[game->ants[i].id] = i + 1;
        }
}

void begin(Game *game) {
    for (int i = 0; i < game->ant_count; i++) index_of[game->ants[i].id] = i + 1;
}

/* `keys` are those of the Randoms of steer, hand_out and hatch. */
void tick(Game *game, long number, const uint64_t *keys, double dt, double fading) {
    sort_ants(game);
    Ant *end = game->ants + game->ant_count;
    for (Ant *ant = game->ants; ant < end; ant++) {
        if (ant->id % 6 != number % 6) continue;
        if (ant->id % 12 == number % 12) {
            Ant *foe = nearest_ant(game, ant->position, CASTES[ant->caste].sight, ant->team);
            ant->target = foe && !ant->crumbs && is_clear(game, ant->position, foe->position) ? foe->id : 0;
        }
        steer(game, ant, seeded(keys[0], ant->id));
    }
    hand_out(game, keys[1]);
    fly(game, dt);
    int dead_count = fight(game, dt);
    for (Ant *ant = game->ants; ant < end; ant++) {
        if (ant->health <= -INFINITY) continue;
        walk(game, ant, dt);
        if (ant->crumbs && ant->id % 6 == number % 6) carry(game, ant);
    }
    for (int team = 0; team < 2; team++) hatch(game, team, seeded(keys[2], game->nest_ids[team]));
    if (dead_count) bury(game);
    if (number % 6 == 0)
        for (float *scent = **game->scent; scent < **game->scent + 2 * CELLS * CELLS; scent++)
            *scent = *scent * (float)fading > 1e-3f ? *scent * (float)fading : 0;
}

void mark(long count, const double (*position)[3], double (*grid)[CELLS], double amount) {
    for (long i = 0; i < count; i++) grid[(long)position[i][0]][(long)position[i][2]] += amount;
}
