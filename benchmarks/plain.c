/* The compiled workloads in plain C, on dense arrays and one thread. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

void fall(long count, double (*restrict position)[3], double (*restrict velocity)[3], const double *bounce, double dt) {
    for (long i = 0; i < count; i++) {
        velocity[i][1] -= 9.81 * dt;
        for (int k = 0; k < 3; k++) position[i][k] += velocity[i][k] * dt;
        if (position[i][1] < 0) {
            position[i][1] = 0;
            velocity[i][1] *= -bounce[i];
        }
    }
}

/* Sort the points into cells as wide as the radius. Each then reads nine runs of three cells. */
void flock(long count, const double (*position)[3], double (*sum)[3], double radius) {
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (long i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) {
            if (position[i][k] < low[k]) low[k] = position[i][k];
            if (position[i][k] > high[k]) high[k] = position[i][k];
        }
    int size[3];
    for (int k = 0; k < 3; k++) size[k] = (int)((high[k] - low[k]) / radius) + 3;
    long cells = (long)size[0] * size[1] * size[2];
    int *start = calloc(cells + 2, sizeof(int)), *cell = malloc(count * sizeof(int)), *order = malloc(count * sizeof(int));
    double (*sorted)[3] = malloc(count * sizeof *sorted);
    for (long i = 0; i < count; i++) {
        cell[i] = 0;
        for (int k = 0; k < 3; k++) cell[i] = cell[i] * size[k] + (int)((position[i][k] - low[k]) / radius) + 1;
        start[cell[i] + 2]++;
    }
    for (long c = 0; c <= cells; c++) start[c + 1] += start[c];
    for (long i = 0; i < count; i++) {
        int place = start[cell[i] + 1]++;
        order[place] = i;
        memcpy(sorted[place], position[i], sizeof *sorted);
    }
    for (long i = 0; i < count; i++) {
        double x = 0, y = 0, z = 0;
        int own = cell[order[i]];
        for (int a = -1; a <= 1; a++)
            for (int b = -1; b <= 1; b++) {
                int middle = own + (a * size[1] + b) * size[2];
                for (int j = start[middle - 1]; j < start[middle + 2]; j++) {
                    double dx = sorted[j][0] - sorted[i][0], dy = sorted[j][1] - sorted[i][1], dz = sorted[j][2] - sorted[i][2];
                    if (dx * dx + dy * dy + dz * dz <= radius * radius) x += dx, y += dy, z += dz;
                }
            }
        sum[order[i]][0] = x, sum[order[i]][1] = y, sum[order[i]][2] = z;
    }
    free(start), free(cell), free(order), free(sorted);
}
