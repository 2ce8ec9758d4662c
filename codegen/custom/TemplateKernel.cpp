#include "codegen/custom/TemplateKernel.h"

#include "codegen/SizeExpression.h"
#include "codegen/custom/Declared.h"
#include "codegen/custom/Schedule.h"
#include "codegen/custom/Screen.h"
#include "space/Error.h"
#include "space/ListedValues.h"
#include "space/Rules.h"

#include <algorithm>
#include <cmath>

namespace xetune {

/// MLIR 22 reads an instance in under a millisecond, but another program takes
/// a tenth of a second or more.
constexpr size_t kMostForeignAtOnce = 64;

static Scope scopeOf(const CustomKernel &kernel) {
  Scope scope{.sizes = kernel.spec.sizes};
  for (const Knob &knob : kernel.knobs)
    scope.knobs.push_back(knob.name);
  return scope;
}

static std::map<std::string, double> valuesOf(const CustomSpec &spec) {
  std::map<std::string, double> values(spec.sizes.begin(), spec.sizes.end());
  for (const auto &[name, text] : spec.arguments)
    values[name] = blamingKey("arguments." + name, [&] {
      return Expression(text, {.sizes = spec.sizes}).value({});
    });
  return values;
}

static std::map<std::string, Shape> shapesOf(const CustomSpec &spec) {
  std::map<std::string, Shape> shapes;
  for (const auto &[name, sizes] : spec.shapes)
    for (const std::string &text : sizes)
      shapes[name].push_back(blamingKey("arguments." + name, [&] {
        int64_t size = Expression(text, {.sizes = spec.sizes}).wholeValue({});
        if (size < 1 || size > kMaxSize)
          throw InputError(
              cat("a size is ", size, ", outside 1 to ", kMaxSize));
        return size;
      }));
  return shapes;
}

/// A grid may also depend on the arguments that are whole numbers.
static Scope withArguments(Scope scope,
                           const std::map<std::string, double> &values) {
  for (const auto &[name, value] : values)
    if (std::abs(value) <= 0x1p53 && value == std::floor(value))
      scope.sizes[name] = int64_t(value);
  return scope;
}

static std::vector<Expression>
parseAll(const Strings &texts, const std::string &key, const Scope &scope) {
  std::vector<Expression> all;
  for (const std::string &each : texts)
    all.push_back(blamingKey(cat(key, ".", all.size()),
                             [&] { return Expression(each, scope); }));
  return all;
}

TemplateKernel::TemplateKernel(const Problem &problem, const Target &target)
    : CustomKernel(problem, target), values(valuesOf(spec)),
      shapes(shapesOf(spec)), scope(scopeOf(*this)),
      text(blamingKey("file",
                      [&] {
                        return Template(spec.signature.empty() ? spec.text : "",
                                        spec.file, scope);
                      })),
      schedule(blamingKey("file",
                          [&] {
                            return Template(
                                withKnobsAsPlaceholders(spec.scheduleText),
                                spec.scheduleFile, scope);
                          })),
      constraints(parseAll(spec.constraints, "constraints", scope)),
      grid(parseAll(spec.grid, "launch.grid", withArguments(scope, values))),
      block(parseAll(spec.block, "launch.block", scope)),
      reader(spec.file, spec.scheduleFile, this->target) {
  if (isOpenClC(spec.file))
    blamingKey("file", [&] { checkNoIncludes(spec.text, spec.file); });
  if (!spec.signature.empty())
    signature = declaredSignature(spec, values, shapes);
  defineDomains();
  addConstraints();
  std::vector<Point> allowed = listedPoints(*this);
  findFirstInstance(allowed);
  addInstanceRules(
      allowed.size() >
      (firstInstance().isForeign ? kMostForeignAtOnce : kMostReadAtOnce));
  checkArguments();
  followRanges();
  checkReference();
  if (!spec.operations.empty())
    operationCount = blamingKey("operations", [&] {
      Expression count(spec.operations, {.sizes = spec.sizes});
      double value = count.value({});
      if (!(value > 0) || std::isinf(value))
        throw InputError("'operations' must be a positive number");
      return value;
    });
}

void TemplateKernel::defineDomains() {
  knobs[kGrf].values =
      [&modes = target.architecture.registerModes](const Point &, Reach reach) {
        return std::vector(modes.rbegin(), reach == Reach::Usual
                                               ? modes.rbegin() + 1
                                               : modes.rend());
      };
  for (const auto &[name, listed] : spec.knobs)
    knobs[knobIndex(name)].values =
        [own = std::vector<int32_t>(listed.begin(), listed.end())](
            const Point &, Reach) { return own; };
  // The default register mode is the largest that the user lists.
  if (auto listed = spec.knobs.find("grf"); listed != spec.knobs.end())
    knobs[kGrf].neutral = [most = int32_t(std::ranges::max(listed->second))](
                              const Point &) { return most; };
}

static bool isMet(const Expression &constraint, const Point &point) {
  return std::abs(constraint.value(point)) > 0; // Not so for NaN.
}

static std::string whyNotMet(const Expression &constraint, const Point &point) {
  return cat("'", constraint.text(), "' is false at ",
             constraint.bindings(point));
}

const Expression *TemplateKernel::brokenConstraint(const Point &point) const {
  for (const Expression &constraint : constraints)
    if (!isMet(constraint, point))
      return &constraint;
  return nullptr;
}

void TemplateKernel::findFirstInstance(const std::vector<Point> &allowed) {
  for (size_t knob = 0; knob < knobs.size(); ++knob)
    first[knob] = knobs[knob].values({}, Reach::Usual).front();
  if (allowed.empty())
    throw InputError("no values of the knobs meet the constraints; for one, " +
                         whyNotMet(*brokenConstraint(first), first),
                     "constraints");

  // If no config can be read, an error of MLIR's is reported in preference to
  // any other.
  std::optional<Violation> failure;
  // After the first few, it tries configs from all over the lists.
  constexpr size_t kInOrder = 8;
  size_t mostTries =
      target.compiler.can.readsFiles ? kMostForeignAtOnce : kMostReadAtOnce;
  Shuffle shuffle(allowed.size(), 0);
  for (size_t tries = 0; tries < mostTries; ++tries) {
    std::optional<uint64_t> index =
        tries < std::min(kInOrder, allowed.size()) ? tries : shuffle.next();
    if (!index)
      break;
    const Point &point = allowed[*index];
    Instance found = read(point, spec.hasReference());
    if (found.isRead()) {
      first = point;
      signature = found.signature;
      instances.emplace(point, std::move(found));
      return;
    }
    const Violation &broken = found.broken.front();
    if (!failure || (failure->rule != kMlirRule && broken.rule == kMlirRule))
      failure = broken;
  }
  throw InputError(failure->message,
                   failure->rule == kLaunchRule ? "launch" : "file");
}

void TemplateKernel::addConstraints() {
  for (const Expression &constraint : constraints)
    rules.push_back(
        {kConstraintRule, Rule::Limit, constraint.reads() | knobSet(kGrf),
         [&constraint](const Point &point, std::string *why) {
           return isMet(constraint, point) ||
                  require(false, why, why ? whyNotMet(constraint, point) : "");
         }});
}

void TemplateKernel::addInstanceRules(bool onDemand) {
  KnobSet all = ~KnobSet{0} >> (first.size() - knobs.size());
  for (const auto &[name, basis] : instanceRules())
    rules.push_back({.name = name,
                     .basis = basis,
                     .reads = all,
                     .holds =
                         [this, name](const Point &point, std::string *why) {
                           for (const Violation &broken :
                                instance(point).broken)
                             if (broken.rule == name)
                               return require(false, why, broken.message);
                           return true;
                         },
                     .isOnDemand = onDemand});
}

void TemplateKernel::checkArguments() const {
  Strings scalars;
  for (const std::string &name : signature.order)
    if (signature.findScalar(name))
      scalars.push_back(name);
  for (const auto &[name, value] : spec.arguments)
    if (!std::ranges::count(scalars, name))
      throw InputError(scalars.empty()
                           ? "the kernel has no scalar argument"
                           : unknownName("scalar argument", name, scalars),
                       "arguments." + name);
  Strings tensors;
  for (const Tensor &tensor : signature.buffers())
    tensors.push_back(tensor.name);
  for (const auto &[name, shape] : shapes)
    if (!std::ranges::count(tensors, name))
      throw InputError(unknownName("memref argument", name, tensors),
                       "arguments." + name);
}

Extent TemplateKernel::overRanges(const std::string &text,
                                  const Point &point) const {
  Strings kept;
  for (const auto &[name, range] : problem.ranges)
    kept.push_back(name);
  return extentOf(
      Expression(text, withArguments(scope, values)).specialized(point, kept),
      problem);
}

static Dim3 extentsOf(const std::vector<Expression> &sizes,
                      const Point &point) {
  Dim3 extents = {1, 1, 1};
  for (size_t i = 0; i < sizes.size(); ++i) {
    extents[i] = sizes[i].wholeValue(point);
    if (extents[i] < 1 || extents[i] > kMaxSize)
      throw InputError(cat("the launch size '", sizes[i].text(), "' is ",
                           extents[i], ", outside 1 to ", kMaxSize));
  }
  if (double(extents[0]) * double(extents[1]) * double(extents[2]) > kMaxSize)
    throw InputError(cat("a launch of ", join(extents, "x"),
                         " is past the limit of ", kMaxSize));
  return extents;
}

Instance TemplateKernel::read(const Point &point, bool willRun) const {
  const char *stage = kLaunchRule;
  try {
    InstanceRequest request{
        .entry = spec.entry,
        .grf = point[kGrf],
        .values = values,
        .shapes = shapes,
        .willRun = willRun,
        .followsHost = std::ranges::none_of(
            problem.ranges,
            [&](const auto &range) { return text.mentions(range.first); }),
        .signature = signature};
    if (!grid.empty())
      request.grid = extentsOf(grid, point);
    if (!block.empty())
      request.block = extentsOf(block, point);
    if (!spec.signature.empty())
      return declaredInstance(request, target);
    stage = kPlaceholderRule;
    request.text = text.fill(point);
    request.schedule = schedule.fill(point);
    return reader.read(request);
  } catch (const InputError &error) {
    return {.broken = {{stage, error.what()}}};
  }
}

/// A config that breaks the user's constraints is not read, since its text may
/// make no sense.
const Instance &TemplateKernel::instance(const Point &point) const {
  static const Instance unread{};
  std::scoped_lock lock(mutex);
  if (auto found = instances.find(point); found != instances.end())
    return found->second;
  return brokenConstraint(point)
             ? unread
             : instances.emplace(point, read(point, spec.hasReference()))
                   .first->second;
}

/// Only a legal instance's work is counted. Configs differ in their padding, so
/// the one with the lowest values is taken, whatever the order of the lists.
double TemplateKernel::operations() const {
  std::scoped_lock lock(mutex);
  if (operationCount)
    return *operationCount;
  std::vector<Point> allowed = {first};
  if (!hasRulesOnDemand())
    allowed = listedPoints(*this);
  std::ranges::sort(allowed);
  // The smaller register mode admits larger workgroups.
  for (bool withFewRegisters : {false, true})
    for (Point point : allowed) {
      if (withFewRegisters)
        point[kGrf] = target.architecture.fewestRegisters();
      if (double count = instance(point).operations; count > 0)
        return operationCount.emplace(count);
    }
  return operationCount.emplace(1);
}

/// This uses the config's own count, which may be below the problem's
/// `operations`.
double TemplateKernel::arithmeticBoundUs(const Point &point) const {
  const Instance &own = instance(point);
  return own.operations * 1e6 / target.peakOps(own.dpasElementBytes);
}

std::map<std::string, Layout>
TemplateKernel::layouts(const Point &point) const {
  return instance(point).layouts;
}

Estimate TemplateKernel::estimate(const Point &point,
                                  const BinaryInfo *binary) const {
  return estimateLaunch(instance(point).work, target, binary);
}

KernelSource TemplateKernel::source(const Point &point) const {
  std::scoped_lock lock(mutex);
  const Instance &found = instance(point);
  if (!found.isRead())
    throw CandidateError(Status::CompileError,
                         violations(point).front().message);
  Signature own = found.signature;
  Launch &launch = own.launches.front();
  if (problem.ranges.empty()) {
    // `compile --json` shows how the grid follows from the scalars. Nothing
    // evaluates that, so each axis is one name, whatever its operators.
    Strings scalars;
    for (const Scalar &scalar : own.scalars)
      if (std::ranges::any_of(grid, [&](const Expression &size) {
            return size.mentions(scalar.name);
          }))
        scalars.push_back(scalar.name);
    for (size_t axis = 0; axis < grid.size() && !scalars.empty(); ++axis)
      launch.grid[axis] = {launch.grid[axis].value, launch.grid[axis].value,
                           grid[axis].specialized(point, scalars)};
  } else {
    for (size_t axis = 0; axis < grid.size(); ++axis)
      launch.grid[axis] = overRanges(grid[axis].text(), point);
    own.tensors = sizedTensors;
    for (Tensor &scratch : own.scratch)
      scratch = overRanges(scratch);
    for (auto &[position, shape] : launch.memrefs)
      shape = named(own.buffers(), launch.arguments[position]).allExtents();
    for (Scalar &scalar : own.scalars) {
      auto text = spec.arguments.find(scalar.name);
      bool isGiven = text != spec.arguments.end();
      if (scalar.type.starts_with('i') &&
          (isGiven || problem.ranges.contains(scalar.name)))
        scalar.value = overRanges(isGiven ? text->second : scalar.name, point);
    }
  }
  return {.xegpu = !spec.signature.empty()     ? declaredSource(*this, point)
                   : spec.scheduleText.empty() ? text.fill(point)
                                               : found.scheduledText,
          .signature = own,
          .grf = point[kGrf],
          .file = spec.file,
          .module = found.module,
          .level = found.level};
}

void enableCustomKernels() {
  setCustomReader([](const Problem &problem,
                     const Target &target) -> std::unique_ptr<Kernel> {
    return std::make_unique<TemplateKernel>(problem, target);
  });
}

KernelSource customSource(const Kernel &kernel, const Point &point) {
  return static_cast<const TemplateKernel &>(kernel).source(point);
}

} // namespace xetune
