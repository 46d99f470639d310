% A real workload for Octave: a matrix exponential, and least squares by the normal equations.
randn("state", 0);
a = randn(700) / 30;
x = randn(8000, 600);
for round = 1:8
  result = sum(abs(expm(a)(:))) + sum(abs((x' * x) \ (x' * x(:, 1))));
end
printf("%.10g\n", result);
