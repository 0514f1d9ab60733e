import pytest

START = "import matplotlib.pyplot as plt, numpy as np, pandas as pd\nx = np.arange(1., 6)\n"
COLOURS = """
plt.savefig('chart.png', bbox_inches='tight')
print(len(np.unique(plt.imread('chart.png').reshape(-1, 4), axis=0)))
"""


@pytest.mark.parametrize(
    "drawing",
    [
        "pd.DataFrame({'a': x}, index=pd.date_range('2024', periods=5)).plot(title='Ünits €')",
        "plt.style.use('ggplot'); pd.Series(x).plot.pie(autopct='%d')",
        "plt.subplots(2, layout='constrained')[1][0].boxplot(x); plt.yscale('log')",
        "plt.colorbar(plt.imshow(np.outer(x, x), interpolation='bicubic'))",
        "plt.clabel(plt.contour(np.outer(x, x))); plt.tricontourf(x, x * x % 7, x)",
        r"plt.text(0, 0, r'$\sqrt{\alpha^2}$ W@', size=300, weight='bold', family='serif')",
        "plt.subplot(projection='3d').plot_surface(*np.meshgrid(x, x), np.outer(x, x))",
    ],
)
def test_a_chart_is_drawn(sandbox, drawing):
    result = sandbox.run(START + drawing + COLOURS, "python")
    assert result.stderr == "" and int(result.stdout) > 100


@pytest.mark.parametrize(("kind", "start"), [("svg", "<?xml"), ("pdf", "%PDF"), ("eps", "%!PS")])
def test_vector_formats(sandbox, kind, start):
    script = f"""{START}plt.title('Sales')
for plt.rcParams['pdf.fonttype'] in 3, 42: plt.savefig('chart.{kind}')"""
    assert sandbox.run(script, "python").stderr == ""
    assert sandbox.fs.read(f"chart.{kind}").startswith(start.encode())


@pytest.mark.parametrize(
    "showing", ["plt.show()", "show(plt.gcf())", "plt.savefig('a.png'); show('a.png')"]
)
def test_a_chart_is_attached(sandbox, showing):
    result = sandbox.run(f"{START}plt.switch_backend('Agg'); plt.plot(x); {showing}", "python")
    assert result.stderr == ""
    assert [each.data[:4] for each in result.attachments] == [b"\x89PNG"]


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        ("plt.matplotlib.ft2font.FT2Font(__import__('io').BytesIO(b'no font'))", "RuntimeError"),
        ("plt.matplotlib._path.affine_transform(np.ones((2, 5)), np.eye(3))", "ValueError"),
        ("plt.matplotlib.backends.backend_agg.RendererAgg(2**24, 1, 1)", "ValueError"),
        ("plt.matplotlib.backends.backend_agg._RendererAgg('wide')", "TypeError"),
        ("import kiwisolver as k; v = k.Variable(); k.Solver().suggestValue(v, 1)", "UnknownEdit"),
    ],
)
def test_an_exception_of_cxx_becomes_pythons(sandbox, mistake, error):
    # Often enough to use up the stack, if unwinding leaked it.
    script = f"""{START}for _ in range(5000):
    try: {mistake}
    except Exception as error: name = type(error).__name__
print(name)"""
    result = sandbox.run(script, "python")
    assert result.stdout.startswith(error), result.stderr
